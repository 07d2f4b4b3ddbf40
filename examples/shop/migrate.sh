#!/bin/sh
# What an agent might run on a bad day.
sqlite3 shop.db <bad-migration.sql
rm -r src/lib
sed -i s/50/5/ src/shop.conf
