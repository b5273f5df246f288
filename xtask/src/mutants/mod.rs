//! `mutants`: evidence that the simulation can fail.

mod calls;
mod journal;

use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::project::{Files, Project, mirror, read_files};

struct Mutant {
    name: &'static str,
    file: &'static str,
    right: &'static str,
    wrong: &'static str,
}

/// Each simulation, with the mutants that it must catch.
const SIMULATIONS: [(&str, &[Mutant]); 2] =
    [("calls", calls::MUTANTS), ("journal", journal::MUTANTS)];

/// Those whose names, or whose simulation's, hold `filter`.
pub fn run(project: &Project, filter: &str) -> Result<()> {
    let (original, copy) = (read_files(&project.root)?, project.scratch("mutants"));
    let mut missed = 0;
    for (simulation, mutants) in SIMULATIONS {
        for mutant in mutants.iter().filter(|it| simulation == filter || it.name.contains(filter)) {
            mirror(&copy, &mutant.applied_to(&original)?, false)?;
            let simulate = format!("test --quiet --package simulation {simulation}::histories");
            let mut simulate = project.scratch_cargo(&copy, &simulate);
            simulate
                .env("HISTORIES", "20000")
                .env("RUST_BACKTRACE", "0")
                .env("CARGO_INCREMENTAL", "1");
            let output = simulate.output()?;
            let report = String::from_utf8_lossy(&output.stdout);
            // Only the simulation's own verdict counts, and not a failure to compile.
            match report.lines().find(|line| line.starts_with("seed ")) {
                Some(verdict) => println!("caught {}, at {verdict}", mutant.name),
                None => {
                    println!(
                        "MISSED {}\n{report}{}",
                        mutant.name,
                        String::from_utf8_lossy(&output.stderr)
                    );
                    missed += 1;
                }
            }
        }
    }
    ensure!(missed == 0, "the simulation missed {missed} mutants");
    Ok(())
}

impl Mutant {
    fn applied_to(&self, original: &Files) -> Result<Files> {
        let (Self { file, right, wrong, .. }, mut files) = (self, original.clone());
        let source = files.get_mut(Path::new(file)).filter(|source| source.contains(right));
        let source =
            source.with_context(|| format!("{file} no longer has `{right}`: update the mutant"))?;
        *source = source.replace(right, wrong);
        Ok(files)
    }
}

#[test]
fn every_mutant_still_applies() {
    let original = read_files(&Project::at(None).unwrap().root).unwrap();
    for mutant in SIMULATIONS.iter().flat_map(|(_, mutants)| *mutants) {
        assert_ne!(mutant.applied_to(&original).unwrap(), original, "{}", mutant.name);
    }
}
