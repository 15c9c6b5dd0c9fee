#error "Cairn lacks ADIOS 1's query API (adios_query_create and the rest)"
