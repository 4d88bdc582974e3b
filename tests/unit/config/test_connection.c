#include "config/loading.h"

#include "config/connection/connection.h"
#include "config/connection/properties_file.h"

#include <sys/stat.h>
#include <unistd.h>

#define PLAIN "security.protocol=SASL_SSL\nsasl.mechanism=PLAIN\n"

static const struct options *load_properties(const char *text)
{
    write_file("c", text);
    return load("-b k -F c");
}

static const struct connection *connection_of(const struct options *options)
{
    return options->clusters.items[0].connection;
}

static void javas_syntax_is_read_in_full(void **state)
{
    (void)state;
    const char *cases[][2] = {
        {"client.id=a", "a"},
        {"  client.id : a  ", "a"},
        {"client.id a b", "a b"},
        {"client.id=first\nclient.id=last", "last"},
        {"# no \\\nclient.id=a\n! client.id=b", "a"},
        {"client.id=a,\\\r\n     b\\\\\r\nacks=1", "a,b\\"},
        {"client.id=a\\  \n  #b", "a#b"},
        {"client\\.id=\\u00e9\\uD83D\\uDE00\\t\\=\\q", "\xC3\xA9\xF0\x9F\x98\x80\t=q"},
        {"client.id=caf\xE9", "caf\xC3\xA9"},
        {"\xEF\xBB\xBF"
         "CLIENT.ID=\"caf\xC3\xA9 ;#\"",
         "caf\xC3\xA9 ;#"},
        {"client.id=a\\", "a"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(property(load_properties(cases[i][0]), "client.id"), cases[i][1]);
    write_file("c", "\nssl.truststore.location=C:\\users");
    assert_refused("-b k -F c", "c:2: \\u needs four");
}

static void a_backslash_is_itself_in_kcats_file(void **state)
{
    (void)state;
    write_file("kcat.conf", "metadata.broker.list=k:1\nsecurity.protocol=sasl_ssl\nsasl.mechanisms=plain\n"
                            "sasl.username=$ConnectionString\nsasl.password=Endpoint=sb://a\\user;Key\\=1\n");
    setenv("KCAT_CONFIG", "kcat.conf", true);
    const struct options *options = load("");
    assert_string_equal(property(options, "sasl.username"), "$ConnectionString");
    assert_string_equal(property(options, "sasl.password"), "Endpoint=sb://a\\user;Key\\=1");
    assert_string_equal(property(load("-b elsewhere"), "sasl.password"), "(unset)");
}

static void kcats_file_is_found_by_its_old_name_too(void **state)
{
    (void)state;
    mkdir(".config", 0700);
    write_file(".config/kafkacat.conf", "bootstrap.servers=old:1");
    assert_string_equal(property(load(""), "bootstrap.servers"), "old:1");
    write_file(".config/kcat.conf", "bootstrap.servers=new:1");
    assert_string_equal(property(load(""), "bootstrap.servers"), "new:1");
    assert_int_equal(unlink(".config/kcat.conf") + unlink(".config/kafkacat.conf") + rmdir(".config"), 0);
}

static void the_registrys_login_may_come_from_a_declared_provider(void **state)
{
    (void)state;
    setenv("LOGIN", "a:b", true);
    const struct options *options =
        load_properties("config.providers=e\nconfig.providers.e.class=a.EnvVarConfigProvider\n"
                        "schema.registry.url=http://r\nbasic.auth.user.info=${e:LOGIN}");
    assert_string_equal(options->clusters.items->schemas.registry->user_info, "a:b");
}

static void a_backslash_in_a_secret_is_an_escape_only_in_javas_file(void **state)
{
    (void)state;
    const char *cases[][3] = {
        {"sasl.oauthbearer.client.secret=a\\b\\\\c", "sasl.oauthbearer.client.secret", "a\\b\\\\c"},
        {"ssl.keystore.password=a\\b\\temp\\user", "ssl.keystore.password", "a\\b\\temp\\user"},
        {"ssl.key.password=a\\qb", "ssl.key.password", "a\\qb"},
        {"ssl.certificate.location=c\nssl.key.password=a\\\\b", "ssl.key.password", "a\\\\b"},
        {"sasl.password=ends\\\nsasl.username=u", "sasl.password", "ends\\"},
        {"ssl.keystore.password=a\\\\b\\=\\u00e9", "ssl.keystore.password", "a\\b=\xC3\xA9"},
        {"ssl.keystore.type=JKS\nssl.keystore.password=a\\$b", "ssl.keystore.password", "a$b"},
        {"sasl.oauthbearer.client.credentials.client.secret=a\\\\b", "sasl.oauthbearer.client.secret",
         "a\\b"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct properties properties = {0};
        write_file("c", cases[i][0]);
        assert_true(properties_file_read("c", &properties, &(struct error){""}));
        assert_string_equal(properties_value(&properties, cases[i][1]), cases[i][2]);
        properties_free(&properties);
    }
}

static void jaas_is_read_in_all_its_forms(void **state)
{
    (void)state;
    const char *cases[][2] = {
        {PLAIN "sasl.jaas.config=M required username=\"u\" password=\"a;b#c=d\";", "a;b#c=d"},
        {PLAIN "sasl.jaas.config = M REQUIRED \\\n password = 'a\"b' \\\n username = u ;", "a\"b"},
        {PLAIN
         "sasl.jaas.config=M /* ours */ optional username=u password=\"a\\\\\"\\\\\\\\\\\\101\"; // end",
         "a\"\\A"},
        {PLAIN "sasl.jaas.config='M required username=\"u\" password=\"a//b\"'", "a//b"},
        {PLAIN "sasl.jaas.config=M required username=u password=\"${env:SECRET}\";", "from env"},
    };
    setenv("SECRET", "from env", true);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct options *options = load_properties(cases[i][0]);
        assert_string_equal(property(options, "sasl.username"), "u");
        assert_string_equal(property(options, "sasl.password"), cases[i][1]);
        assert_string_equal(property(options, "sasl.jaas.config"), "(unset)");
    }
    assert_string_equal(property(load("-b k -F c -X sasl.password=flag"), "sasl.password"), "flag");
}

static void a_jaas_file_is_found_as_kafkas_tools_find_it(void **state)
{
    (void)state;
    write_file("jaas.conf",
               "Client { Z required password=\"z\"; };\nKafkaClient {\n M required\n username=\"u\"\n"
               " password=\"p\";\n};\n");
    setenv("KAFKA_OPTS", "-Xmx1g -Djava.security.auth.login.config=jaas.conf -Dx=y", true);
    assert_string_equal(property(load_properties(PLAIN), "sasl.password"), "p");
}

static void nothing_can_make_lagtop_join_commit_or_load_code(void **state)
{
    (void)state;
    write_file("c", "group.id=billing\nplugin.library.paths=x.so\nschema.registry.url=${env:UNSET}\n");
    const struct options *options = load("-b k -F c -X enable.auto.commit=true -X group.instance.id=1 "
                                         "-X transactional.id=t -X allow.auto.create.topics=true");
    assert_int_equal(connection_of(options)->ignored_keys.count, 6);
    assert_non_null(strstr(options->clusters.items->schemas.registry->problem, "UNSET is not set"));
    assert_int_equal(map_count(&connection_of(options)->properties.by_key), 2);
    assert_string_equal(property(options, "security.protocol"), "PLAINTEXT");
}

static void managed_services_files_are_understood(void **state)
{
    (void)state;
    write_file(
        "c",
        "bootstrap.servers=SASL_SSL://b-1.demo.abc.c2.kafka.eu-west-1.amazonaws.com:9098\n"
        "security.protocol = SASL_SSL\nsasl.mechanism = AWS_MSK_IAM\n"
        "sasl.jaas.config = software.amazon.msk.auth.iam.IAMLoginModule required awsProfileName=\"ops\";\n"
        "sasl.client.callback.handler.class = software.amazon.msk.auth.iam.IAMClientCallbackHandler\n");
    const struct connection *msk = connection_of(load("-F c"));
    assert_int_equal(msk->token.kind, TOKEN_MSK);
    assert_string_equal(connection_mechanism(msk), "OAUTHBEARER");
    assert_string_equal(msk->aws_region, "eu-west-1");
    assert_string_equal(msk->aws_profile, "ops");
    assert_refused("-F c -b tunnel:1", "--aws-region");

    assert_string_equal(property(load("-b ns.servicebus.windows.net:9093"), "metadata.max.age.ms"), "180000");
    assert_string_equal(property(load_properties("ssl.endpoint.identification.algorithm=\n"),
                                 "ssl.endpoint.identification.algorithm"),
                        "none");

    const struct connection *confluent = connection_of(load_properties(
        "security.protocol=SASL_SSL\nsasl.mechanism=OAUTHBEARER\nsasl.oauthbearer.token.endpoint.url=https://"
        "idp/t\n"
        "sasl.jaas.config=M required clientId='i' clientSecret='s' extension_logicalCluster='lkc-1';\n"
        "sasl.oauthbearer.extensions=identityPoolId=pool-1,"));
    assert_int_equal(confluent->token.kind, TOKEN_OIDC);
    assert_string_equal(confluent->token.extensions.items[0], "logicalCluster");
    assert_string_equal(confluent->token.extensions.items[1], "lkc-1");
    assert_int_equal(confluent->token.extensions.count, 4);
}

#define OAUTH "security.protocol=SASL_SSL\nsasl.mechanism=OAUTHBEARER\n"
#define MSK "sasl.mechanism=AWS_MSK_IAM\nsasl.jaas.config=a.IAMLoginModule required "
#define KERBEROS "security.protocol=SASL_SSL\nsasl.jaas.config=a.Krb5LoginModule required principal=p "

static void the_registrys_keys_are_not_librdkafkas(void **state)
{
    (void)state;
    const struct options *options =
        load("-b k -X schema.registry.url=u -X basic.auth.user.info=a:b -X bearer.auth.token=t");
    assert_int_equal(map_count(&connection_of(options)->properties.by_key), 2);
}

static void only_a_declared_provider_is_expanded(void **state)
{
    (void)state;
    setenv("WORD", "w", true);
    write_file("word", "d\n");
    const struct options *options = load_properties(
        "client.id=${myEnv:WORD} ${dir:.:word} $${dir:a:b} ${other:WORD} ${MYENV:WORD}\n"
        "config.providers=myEnv, "
        "dir,vault\nconfig.providers.myEnv.class=io.strimzi.kafka.EnvVarConfigProvider\n"
        "config.providers.dir.class=a.DirectoryConfigProvider\nconfig.providers.vault.class=a.Vault\n"
        "config.providers.other.class=a.EnvVarConfigProvider\nunrelated.key=${vault:a:b}");
    assert_string_equal(property(options, "client.id"), "w d ${dir:a:b} ${other:WORD} ${MYENV:WORD}");
    assert_string_equal(property(options, "config.providers"), "(unset)");
}

static void a_region_is_taken_only_from_what_looks_like_one(void **state)
{
    (void)state;
    const char *cases[][2] = {
        {"vpce-1-us-east-1a.vpce-svc-2.us-east-1.vpce.amazonaws.com", "us-east-1"},
        {"kafka-1.us-gov-west-1.elb.amazonaws.com", "us-gov-west-1"},
        {"b-1.a.kafka.cn-northwest-1.amazonaws.com.cn", "cn-northwest-1"},
        {"ec2-1-2-3-4.compute-1.amazonaws.com", "of-the-profile"},
        {"us-kafka-1.ap-southeast-2.example.test", "ap-southeast-2"},
    };
    write_file("aws", "[default]\nregion = of-the-profile\n");
    setenv("AWS_CONFIG_FILE", "aws", true);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *words = mem_format("-b %s -X sasl.mechanism=AWS_MSK_IAM", cases[i][0]);
        assert_string_equal(connection_of(load(words))->aws_region, cases[i][1]);
        free(words);
    }
}

static void kerberos_takes_its_key_from_where_java_would(void **state)
{
    (void)state;
    const char *kinit = "sasl.kerberos.kinit.cmd";
    assert_non_null(strstr(property(load_properties(KERBEROS "useKeyTab=true;"), kinit), "kinit -k"));
    assert_string_equal(property(load_properties(KERBEROS "useTicketCache=true keyTab=c;"), kinit),
                        "(unset)");
    setenv("KRB5CCNAME", "FILE:/t", true);
    assert_string_equal(property(load_properties(KERBEROS "useTicketCache=true ticketCache=\"/t\";"), kinit),
                        "(unset)");
}

static void strimzis_limits_and_extensions_are_kept_and_the_rest_is_listed(void **state)
{
    (void)state;
    const struct connection *connection = connection_of(load_properties(
        OAUTH "sasl.jaas.config=M required oauth.access.token=t oauth.max.token.expiry.seconds=90 "
              "oauth.sasl.extension.pool=p oauth.http.retries=2;"));
    assert_int_equal(connection->token.longest_life_ms, 90000);
    assert_string_equal(connection->token.extensions.items[0], "pool");
    assert_int_equal(connection->ignored_keys.count, 1);
    assert_string_equal(connection->ignored_keys.items[0], "oauth.http.retries");
}

static void a_setting_that_lagtop_cannot_honour_is_refused_by_name(void **state)
{
    (void)state;
    const char *cases[][2] = {
        {"config.providers=v\nconfig.providers.v.class=a.Vault\nsasl.password=${v:a:b}",
         "config provider a.Vault"},
        {PLAIN "sasl.login.class=a.Login", "c:3: sasl.login.class: lagtop does not support a.Login"},
        {PLAIN "sasl.client.callback.handler.class=a.B", "sasl.client.callback.handler.class"},
        {PLAIN "sasl.jaas.config=a.VaultModule required username=u password=p;", "a.VaultModule"},
        {PLAIN "sasl.jaas.config=M required username=u password=p tokenauth=True;", "tokenauth"},
        {PLAIN "ssl.engine.factory.class=a.B", "ssl.engine.factory.class"},
        {PLAIN "ssl.keymanager.algorithm=Spiffe", "ssl.keymanager.algorithm"},
        {PLAIN "ssl.keystore.type=PKCS11", "ssl.keystore.type"},
        {OAUTH "sasl.login.callback.handler.class=a.B", "sasl.login.callback.handler.class"},
        {OAUTH "sasl.oauthbearer.jwt.retriever.class=a.B", "sasl.oauthbearer.jwt.retriever.class"},
        {OAUTH "sasl.oauthbearer.token.endpoint.url=u\nsasl.oauthbearer.assertion.claim.iss=i",
         "private.key.file"},
        {OAUTH "sasl.jaas.config=M required oauth.max.token.expiry.seconds=1h;", "whole number"},
        {MSK "awsLaterOption=1;", "awsLaterOption"},
        {MSK "awsRoleArn=r awsRoleAccessKeyId=k;", "go together"},
        {KERBEROS "useTicketCache=true ticketCache=t;", "KRB5CCNAME=t"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_file("c", cases[i][0]);
        assert_refused("-b k -F c", cases[i][1]);
    }
    write_file("c", OAUTH "sasl.login.callback.handler.class=a.B");
    assert_int_equal(connection_of(load("-b k -F c --token-command t"))->token.kind, TOKEN_COMMAND);
    write_file("c", MSK ";");
    setenv("KAFKA_OPTS", "-Daws.profile=ops", true);
    assert_refused("-b k -F c", "-Daws.profile");
}

static void a_folder_of_certificates_may_be_named_from_home(void **state)
{
    assert_string_equal(
        property(load_properties("security.protocol=SSL\nssl.ca.location=~"), "ssl.ca.location"), *state);
}

static void a_secret_that_begins_with_another_is_hidden_whole(void **state)
{
    (void)state;
    const struct options *options =
        load("-b k -X sasl.password=hunter2-and-more -X a.secret=hunter2- -X b.secret=k");
    struct buffer text = {0};
    connection_put_redacted(connection_of(options), &text, "k: hunter2-and-more, hunter2-");
    assert_string_equal(text.data, "k: ***, ***");
    buffer_free(&text);
}

static void librdkafkas_addresses_are_split_where_a_users_are_refused(void **state)
{
    (void)state;
    struct address address;
    assert_false(address_parse("::1:9092", &address));
    assert_true(address_split("::1:9092", &address) &&
                address_equal(&address, &(struct address){"::1", 9092}));
    assert_true(address_parse("[::1]", &address) &&
                address_equal(&address, &(struct address){"::1", ADDRESS_NO_PORT}));
    const char *bad[] = {
        "[::1", "[::1]9092", "[]:1", "k:", "k:+1", "k:1x", "k:65536", "k:99999999999999999999"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(address_parse(bad[i], &address));
}

static void the_near_end_of_a_tunnel_takes_the_advertised_name(void **state)
{
    (void)state;
    const struct connection *connection =
        connection_of(load("-b 127.0.0.1:2,[::1]:3 --map-address kafka-1:1=localhost:2"));
    assert_string_equal(address_show(&connection->seeds.items[0]).text, "kafka-1:1");
    assert_string_equal(address_show(&connection->seeds.items[1]).text, "[::1]:3");
    assert_int_equal(connection_route(connection, &(struct address){"KAFKA-1", 1}).port, 2);
    assert_int_equal(connection_route(connection, &(struct address){"kafka-1", 9}).port, 9);
}

static void a_login_that_cannot_work_is_refused_before_connecting(void **state)
{
    (void)state;
    const char *cases[][2] = {
        {"security.protocol=TLS", "c:1: security.protocol: 'TLS' is not one of"},
        {"security.protocol=SASL_SSL\nsasl.mechanism=SCRAM", "c:2: sasl.mechanism: 'SCRAM' is not one of"},
        {"security.protocol=SASL_SSL\nsasl.username=u", "no sasl.mechanism"},
        {"security.protocol=SASL_SSL\nsasl.mechanism=OAUTHBEARER", "--token-command"},
        {PLAIN, "PLAIN needs a user"},
        {PLAIN "sasl.username=u", "no password for u"},
        {PLAIN "sasl.jaas.config=M required\n username=\"u\"", "end each with a backslash"},
        {PLAIN "sasl.jaas.config=M required password=\"open;",
         "c:3: sasl.jaas.config: a quote is not closed"},
        {PLAIN "sasl.jaas.config=M username=u;", "`required`"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_file("c", cases[i][0]);
        assert_refused("-b k -F c", cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        loading_test(javas_syntax_is_read_in_full),
        loading_test(a_backslash_is_itself_in_kcats_file),
        loading_test(kcats_file_is_found_by_its_old_name_too),
        loading_test(the_registrys_login_may_come_from_a_declared_provider),
        loading_test(a_backslash_in_a_secret_is_an_escape_only_in_javas_file),
        loading_test(jaas_is_read_in_all_its_forms),
        loading_test(a_jaas_file_is_found_as_kafkas_tools_find_it),
        loading_test(nothing_can_make_lagtop_join_commit_or_load_code),
        loading_test(managed_services_files_are_understood),
        loading_test(the_registrys_keys_are_not_librdkafkas),
        loading_test(only_a_declared_provider_is_expanded),
        loading_test(a_region_is_taken_only_from_what_looks_like_one),
        loading_test(kerberos_takes_its_key_from_where_java_would),
        loading_test(strimzis_limits_and_extensions_are_kept_and_the_rest_is_listed),
        loading_test(a_setting_that_lagtop_cannot_honour_is_refused_by_name),
        loading_test(a_folder_of_certificates_may_be_named_from_home),
        loading_test(a_secret_that_begins_with_another_is_hidden_whole),
        cmocka_unit_test(librdkafkas_addresses_are_split_where_a_users_are_refused),
        loading_test(the_near_end_of_a_tunnel_takes_the_advertised_name),
        loading_test(a_login_that_cannot_work_is_refused_before_connecting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
