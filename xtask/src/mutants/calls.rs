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
        right: ".unproven -= 1",
        wrong: ".unproven = 0",
    },
    Mutant {
        name: "doubt that a later await clears",
        file: "shopeazy-core/src/history.rs",
        right: "lock(&self.state).running += 1;",
        wrong: "lock(&self.state).unproven = 0; lock(&self.state).running += 1;",
    },
    Mutant {
        name: "a key that never expires",
        file: "shopeazy-core/src/call/send.rs",
        right: "history.key_life_left(client.now())?;",
        wrong: "",
    },
    Mutant {
        name: "a call in doubt that follows a new store key",
        file: "shopeazy-core/src/history.rs",
        right: "has_changed && in_doubt",
        wrong: "has_changed && in_doubt && state.store_key_is_saved",
    },
    Mutant {
        name: "a saved call that forgets its store key",
        file: "shopeazy-core/src/history.rs",
        right: "store_key.map(StoreKey::Saved)",
        wrong: "None",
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
        right: "self.plan.correct(&error.0);",
        wrong: "if !error.may_have_applied() { self.plan.correct(&error.0); }",
    },
    Mutant {
        name: "a correction that trusts a stale error",
        file: "shopeazy-core/src/call/correct.rs",
        right: "let Some(origin) = &failed.origin else",
        wrong: "let Some(origin) = failed.origin.as_ref().filter(|_| failed.verdict.may_have_applied) else",
    },
    Mutant {
        name: "an unkeyed write in doubt that is resent with a new token",
        file: "shopeazy-core/src/error/advice.rs",
        right: "_ if !may_have_applied => alone,",
        wrong: "_ if !may_have_applied || self.has_new_token => alone,",
    },
    Mutant {
        name: "a call that loses its doubt while it waits for a turn",
        file: "shopeazy-core/src/call/send.rs",
        right: "let has_seen_doubt = self",
        wrong: "let has_seen_doubt = number.is_some() && self",
    },
    Mutant {
        name: "a response in a browser that is believed of a request it resent",
        file: "shopeazy-core/src/call/send.rs",
        right: " && !may_be_a_repeat",
        wrong: "",
    },
    Mutant {
        name: "corrections of one error that know nothing of each other",
        file: "shopeazy-core/src/call/correct.rs",
        right: "self.memory.join(lineage);",
        wrong: "",
    },
    Mutant {
        name: "a correction that is sent though no key protects it",
        file: "shopeazy-core/src/lineage.rs",
        right: "member.could_repeat(other)",
        wrong: "false",
    },
    Mutant {
        name: "a correction whose error ignores a sibling that still waits",
        file: "shopeazy-core/src/lineage.rs",
        right: ".chain(corrections)",
        wrong: ".chain(&corrections[..0])",
    },
    Mutant {
        name: "a rebuilt call that knows nothing of its key",
        file: "shopeazy-core/src/call/plan.rs",
        right: "key.memory().clone()",
        wrong: "Memory::default()",
    },
    Mutant {
        name: "a later await that renews its key's life",
        file: "shopeazy-core/src/history.rs",
        right: "lock(&self.state).running += 1;",
        wrong: "let mut state = lock(&self.state); (state.first_sent, state.key_ends) = (None, None); state.running += 1;",
    },
    Mutant {
        name: "a key in doubt that follows a new plain store key",
        file: "shopeazy-core/src/call/send.rs",
        right: "client.shared.api == Api::Storefront",
        wrong: "client.fetches_its_owner()",
    },
    Mutant {
        name: "a key that knows nothing of its call's corrections",
        file: "shopeazy-core/src/memory.rs",
        right: "lineages.push(Arc::clone(&lineage));",
        wrong: "",
    },
    Mutant {
        name: "a text key that is taken for unsent",
        file: "shopeazy-core/src/key.rs",
        right: "from_valid(text, History::of_text())",
        wrong: "from_valid(text, History::default())",
    },
    Mutant {
        name: "a decline that clears a text key's doubt",
        file: "shopeazy-core/src/call/plan.rs",
        right: "self.history().came_as_text ||",
        wrong: "(self.history().came_as_text && !attempt.is_decline()) ||",
    },
    Mutant {
        name: "a correction that leaves a text key for a new one",
        file: "shopeazy-core/src/call/correct.rs",
        right: "is_only_text && has_own_text_key",
        wrong: "is_only_text",
    },
    Mutant {
        name: "a correction that loses its own text key",
        file: "shopeazy-core/src/call/correct.rs",
        right: "is_only_text && has_own_text_key",
        wrong: "false",
    },
];
