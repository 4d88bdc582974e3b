"""Takes single permissions away from everyone, on a cluster that otherwise allows all."""

from confluent_kafka.admin import (
    AclBinding,
    AclBindingFilter,
    AclOperation,
    AclPermissionType,
    ResourcePatternType,
    ResourceType,
)

from .stage import Stage
from .waiting import wait_for

AUTHORIZER = {
    "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
    "allow.everyone.if.no.acl.found": "true",
}


def _rule(kind: str, name: str, operation: str, permission: str) -> tuple[object, ...]:
    where = (ResourceType[kind], name, ResourcePatternType.LITERAL)
    return (*where, "User:*", "*", AclOperation[operation], AclPermissionType[permission])


def deny(stage: Stage, kind: str, name: str, operation: str) -> None:
    """As in `deny(stage, "TOPIC", "*", "READ")`. The cluster needs the AUTHORIZER settings."""
    rule = _rule(kind, name, operation, "DENY")
    # A resource that has any rule is no longer open to everyone.
    everything = "kafka-cluster" if kind == "BROKER" else "*"
    for binding in _rule(kind, everything, "ALL", "ALLOW"), rule:
        for future in stage.admin.create_acls([AclBinding(*binding)]).values():
            future.result()
    wait_for(lambda: stage.admin.describe_acls(AclBindingFilter(*rule)).result(), "the rule")


def allow_again(stage: Stage, kind: str, name: str, operation: str) -> None:
    for future in stage.admin.delete_acls([AclBindingFilter(*_rule(kind, name, operation, "DENY"))]).values():
        future.result()
