/* databases COUNT: two threads, each of which fills and queries a SQLite database in memory. */
#include <pthread.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

static long count;

static void execute(sqlite3 *database, const char *statement) {
    if (sqlite3_exec(database, statement, NULL, NULL, NULL) != SQLITE_OK)
        exit(1);
}

static void *work(void *unused) {
    sqlite3 *database;
    if (sqlite3_open(":memory:", &database) != SQLITE_OK)
        exit(1);
    execute(database, "create table t (id integer primary key, name text, score real);"
                      "create index by_name on t (name)");
    for (long i = 0; i < count; i++) {
        char statement[256];
        snprintf(statement, sizeof statement,
                 "replace into t values (%ld, 'name %ld', %ld.5);"
                 "select count(*), max(score) from t where name between 'name %ld' and 'name %ld0'",
                 i % 50000, i * 7919 % 50000, i, i % 50000, i % 50000);
        execute(database, statement);
    }
    sqlite3_close(database);
    return unused;
}

int main(int argc, char **argv) {
    pthread_t other;
    count = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    /* Its statistics take a lock, which would hide the cost of the hooks. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    if (pthread_create(&other, NULL, work, NULL) != 0)
        return 1;
    work(NULL);
    return pthread_join(other, NULL);
}
