#!/bin/sh
# Runs PostgreSQL with one database, NAME, owned by an ordinary role of that name.
# The superuser has no password, so it can connect only from inside the container.
set -eu
name=${1:?usage: database.sh NAME}

# The cluster is made beside its place, so an interrupted first start leaves none.
if [ ! -d "$PGDATA" ]; then
	draft=$PGDATA.new
	password=$(cut -d: -f5 /secrets/pgpass)
	rm -rf "$draft"
	initdb -D "$draft" --encoding=UTF8 --data-checksums --auth-local=peer --auth-host=scram-sha-256
	echo "host $name $name all scram-sha-256" >>"$draft/pg_hba.conf"
	postgres --single -D "$draft" -c exit_on_error=on -c log_min_error_statement=panic postgres >/dev/null <<-SQL
		CREATE ROLE $name LOGIN PASSWORD '$password'
		CREATE DATABASE $name OWNER $name
	SQL
	mv "$draft" "$PGDATA"
fi
exec postgres -c listen_addresses='*' -c unix_socket_directories="$PGHOST"
