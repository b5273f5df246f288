//! Who may use the journal's tables.

use tokio_postgres::{Client, Error};

use crate::store::database::Table;
use crate::store::sql::{self, ORDERS_TABLE, VERSION_TABLE};

/// A new table gets the owner and the rights of an old one, so that each role works as before.
pub(super) async fn copy_rights(client: &Client, old: Table, new_table: &str) -> Result<(), Error> {
    let old_table = sql::names(old).table;
    let copy = format!(
        "DO $$
         DECLARE
             model pg_class;
             granted record;
         BEGIN
             SELECT * INTO model FROM pg_class WHERE oid = '{old_table}'::regclass;
             EXECUTE format('ALTER TABLE {new_table} OWNER TO %s', model.relowner::regrole);
             FOR granted IN SELECT * FROM aclexplode(model.relacl) LOOP
                 EXECUTE format('GRANT %s ON {new_table} TO %s', granted.privilege_type,
                     CASE granted.grantee WHEN 0 THEN 'PUBLIC' ELSE granted.grantee::regrole::text END);
             END LOOP;
         END $$"
    );
    client.batch_execute(&copy).await
}

/// SQL that takes the tables away from the roles through which a host's HTTP API serves the public.
/// Such a host may grant them every right on each new table. They are known by their usual names, or
/// by PostgREST's `authenticator` being able to become them. A role that bypasses row security is the
/// host's trusted one, and keeps its rights.
pub(super) fn shut_out_public_roles() -> String {
    let entries = sql::names(Table::Entries).table;
    let carts = sql::names(Table::Carts).table;
    format!(
        "DO $$
DECLARE
    public_role regrole;
BEGIN
    FOR public_role IN
        SELECT oid FROM pg_roles
        WHERE (rolname IN ('anon', 'anonymous', 'web_anon', 'authenticated')
               OR oid IN (SELECT roleid FROM pg_auth_members WHERE member = to_regrole('authenticator')))
          AND NOT rolbypassrls AND NOT rolcanlogin
          AND oid <> (SELECT relowner FROM pg_class WHERE oid = '{VERSION_TABLE}'::regclass)
    LOOP
        EXECUTE format('REVOKE ALL ON {VERSION_TABLE}, {entries}, {carts}, {ORDERS_TABLE} FROM %s', public_role);
    END LOOP;
END $$;
"
    )
}
