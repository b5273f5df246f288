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

const MUTANTS: [Mutant; 4] = [
    Mutant {
        name: "a new key per attempt",
        file: "request/mod.rs",
        right: "IDEMPOTENCY_KEY, key.header()",
        wrong: "IDEMPOTENCY_KEY, crate::new_idempotency_key().header()",
    },
    Mutant {
        name: "doubt that a later attempt clears",
        file: "call/history.rs",
        right: "self.earlier_attempt_unproven |= ",
        wrong: "self.earlier_attempt_unproven = ",
    },
    Mutant {
        name: "doubt that a later await clears",
        file: "call/history.rs",
        right: "state.in_doubt |= ",
        wrong: "state.in_doubt = ",
    },
    Mutant {
        name: "a key that never expires",
        file: "call/send.rs",
        right: "plan.history.key_life_left(plan.now())?;",
        wrong: "plan.history.stamp(plan.now());",
    },
];

pub fn run(project: &Project) -> Result<()> {
    let (original, copy) = (read_files(&project.root)?, project.scratch("mutants"));
    for Mutant { name, file, right, wrong } in MUTANTS {
        let mut files = original.clone();
        let source = files.get_mut(&Path::new("shopeazy-core/src").join(file));
        let source = source.filter(|source| source.contains(right));
        let source =
            source.with_context(|| format!("{file} no longer has `{right}`: update the mutant"))?;
        *source = source.replace(right, wrong);
        mirror(&copy, &files, false)?;

        let simulate = "test --quiet --package shopeazy-core --no-default-features --lib histories";
        let output = project.scratch_cargo(&copy, simulate).output()?;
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
