//! `mutants`: evidence that the simulation can fail.

use std::path::Path;

use anyhow::{Context, Result};

use crate::project::{Project, mirror, read_files};

struct Mutant {
    name: &'static str,
    file: &'static str,
    right: &'static str,
    wrong: &'static str,
}

const MUTANTS: &[Mutant] = &[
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
        right: "history.key_life_left(client.now())?;",
        wrong: "history.freeze();",
    },
    Mutant {
        name: "a call in doubt that follows a new store key",
        file: "shopeazy-core/src/history.rs",
        right: "self.doubts(&state) || state.store_key_is_saved",
        wrong: "state.store_key_is_saved",
    },
    Mutant {
        name: "a saved call that forgets its store key",
        file: "shopeazy-core/src/call/saved.rs",
        right: "store_key.unwrap_or(owner)",
        wrong: "owner",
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
        right: "self.request.key.clone_from(&failed.key);",
        wrong: "",
    },
    Mutant {
        name: "a correction that renews the key's life",
        file: "shopeazy-core/src/history.rs",
        right: "State { first_sent, key_ends, in_doubt: true,",
        wrong: "State { in_doubt: true,",
    },
    Mutant {
        name: "a correction that trusts a stale error",
        file: "shopeazy-core/src/call/correct.rs",
        right: "|history| history.in_doubt()",
        wrong: "|_| false",
    },
];

pub fn run(project: &Project) -> Result<()> {
    let (original, copy) = (read_files(&project.root)?, project.scratch("mutants"));
    for Mutant { name, file, right, wrong } in MUTANTS {
        let mut files = original.clone();
        let source = files.get_mut(Path::new(file));
        let source = source.filter(|source| source.contains(right));
        let source =
            source.with_context(|| format!("{file} no longer has `{right}`: update the mutant"))?;
        *source = source.replace(right, wrong);
        mirror(&copy, &files, false)?;

        let mut simulate =
            project.scratch_cargo(&copy, "test --quiet --package simulation histories");
        let output = simulate.env("HISTORIES", "50000").env("RUST_BACKTRACE", "0").output()?;
        let report = String::from_utf8_lossy(&output.stdout);
        // Only the simulation's own verdict counts, and not a failure to compile.
        let verdict = report.lines().find(|line| line.starts_with("seed "));
        let verdict = verdict.with_context(|| {
            format!("not caught: {name}\n{report}{}", String::from_utf8_lossy(&output.stderr))
        })?;
        println!("caught {name}, at {verdict}");
    }
    Ok(())
}
