#!/bin/sh
# Starts lagtop from wherever its tarball was unpacked. The libraries in there know nothing of this host,
# so they are told where their data is. A link to this file works from anywhere.

top=$(readlink -f -- "$0")
top=${top%/*/*}

# The trusted certificates of Debian and Arch; Red Hat and Amazon Linux; SUSE; others.
for bundle in /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt \
    /etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem /etc/ssl/ca-bundle.pem /etc/ssl/cert.pem; do
    if [ -z "${SSL_CERT_FILE:-}" ] && [ -r $bundle ]; then
        SSL_CERT_FILE=$bundle
    fi
done
# Where there are none, an error should name the usual place.
export SSL_CERT_FILE="${SSL_CERT_FILE:-/etc/ssl/certs/ca-certificates.crt}"

export TERMINFO_DIRS="$top/share/terminfo" SASL_PATH="$top/lib/sasl2"

exec "$top/libexec/lagtop" "$@"
