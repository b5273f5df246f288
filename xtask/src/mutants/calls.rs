//! Faults that the simulation of a call must catch.

use super::Mutant;

pub const MUTANTS: &[Mutant] = &[
    Mutant {
        name: "a new key per attempt",
        file: "shopeazy-core/src/request/mod.rs",
        right: "IDEMPOTENCY_KEY, key.header()",
        wrong: "IDEMPOTENCY_KEY, crate::new_idempotency_key().header()",
    },
    Mutant {
        name: "doubt that a later attempt clears",
        file: "shopeazy-core/src/history.rs",
        right: "self.earlier_attempt_unproven |= ",
        wrong: "self.earlier_attempt_unproven = ",
    },
    Mutant {
        name: "doubt that a later await clears",
        file: "shopeazy-core/src/history.rs",
        right: "state.in_doubt |= ",
        wrong: "state.in_doubt = ",
    },
    Mutant {
        name: "a key that never expires",
        file: "shopeazy-core/src/call/send.rs",
        right: "_ = history.key_life_left(client.now())?",
        wrong: "history.freeze()",
    },
    Mutant {
        name: "a call in doubt that follows a new store key",
        file: "shopeazy-core/src/history.rs",
        right: "self.doubts(&state) || state.store_key_is_saved",
        wrong: "state.store_key_is_saved",
    },
    Mutant {
        name: "a saved call that forgets its store key",
        file: "shopeazy-core/src/call/plan.rs",
        right: "self.history.set_store_key(scope.owner);",
        wrong: "",
    },
    Mutant {
        name: "a 503 that is believed for mentioning a code",
        file: "shopeazy-core/src/error/body.rs",
        right: "422 => &[\"validation_error\"]",
        wrong: "503 => &[\"idempotency_unavailable\"]",
    },
    Mutant {
        name: "a correction in doubt that takes a new key",
        file: "shopeazy-core/src/call/correct.rs",
        right: "let failed = &*error.0;",
        wrong: "let failed = &*error.0; if error.may_have_applied() { return self; }",
    },
    Mutant {
        name: "a correction that renews the key's life",
        file: "shopeazy-core/src/lineage.rs",
        right: "member.history.inherit_age(&other.history);",
        wrong: "",
    },
    Mutant {
        name: "a correction that trusts a stale error",
        file: "shopeazy-core/src/call/correct.rs",
        right: "let origin = failed.origin.as_ref();",
        wrong: "let origin = failed.origin.as_ref().filter(|_| error.may_have_applied());",
    },
    Mutant {
        name: "an unkeyed write in doubt that is resent with a new token",
        file: "shopeazy-core/src/call/send.rs",
        right: "&& verdict.may_have_applied",
        wrong: "&& false",
    },
    Mutant {
        name: "a call that loses its doubt while it waits for a turn",
        file: "shopeazy-core/src/call/send.rs",
        right: "in_doubt: self.run.in_doubt(),",
        wrong: "in_doubt: number.is_some() && self.run.in_doubt(),",
    },
    Mutant {
        name: "a response in a browser that is believed of a request it resent",
        file: "shopeazy-core/src/call/send.rs",
        right: "may_have_applied || may_be_a_repeat",
        wrong: "may_have_applied",
    },
    Mutant {
        name: "corrections of one error that know nothing of each other",
        file: "shopeazy-core/src/call/correct.rs",
        right: "self.lineage = Arc::clone(&failed.lineage);",
        wrong: "",
    },
    Mutant {
        name: "a correction that is sent though no key protects it",
        file: "shopeazy-core/src/lineage.rs",
        right: "if !member.shares_key_with(other) {",
        wrong: "if false {",
    },
    Mutant {
        name: "a correction whose error ignores a sibling that still waits",
        file: "shopeazy-core/src/lineage.rs",
        right: ".chain(corrections)",
        wrong: ".chain(&corrections[..0])",
    },
];
