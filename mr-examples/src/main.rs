//! Example programs, one in each file. Each has a row in both tables below.

mod calculatesum;
mod secondarysort;
mod support;
mod teragen;
mod terasort;
mod teravalidate;
mod wordcount;

use std::process::ExitCode;

use mr_mapreduce::prelude::*;

fn main() -> ExitCode {
    jobs().run_programs(programs())
}

/// Every function that builds a job, so that its tasks can run in other processes.
fn jobs() -> Application {
    Application::new()
        .job(calculatesum::job)
        .job(secondarysort::job)
        .job(teragen::job)
        .job(terasort::job)
        .job(teravalidate::job)
        .job(wordcount::job)
}

fn programs() -> ProgramDriver<'static> {
    ProgramDriver::new()
        .add("calculatesum", "Sums column 3 by column 1", calculatesum::CalculateSum::default())
        .add("secondarysort", "Groups pairs of integers, with sorted values", secondarysort::run)
        .add("teragen", "Writes 100-byte records for terasort", teragen::run)
        .add("terasort", "Sorts 100-byte records", terasort::run)
        .add("teravalidate", "Checks the output of terasort", teravalidate::run)
        .add("wordcount", "Counts words", wordcount::run)
}
