//! Example programs, one in each file. Each adds its jobs and its driver below.

mod calculatesum;
mod wordcount;

use std::process::ExitCode;

use mr_mapreduce::prelude::*;

fn main() -> ExitCode {
    let programs = ProgramDriver::new()
        .add(
            "calculatesum",
            "Sums column 3 of tab-separated lines by column 1",
            calculatesum::CalculateSum::default(),
        )
        .add("wordcount", "Counts the words in the input files", wordcount::run);
    Application::new().job(calculatesum::job).job(wordcount::job).run_programs(programs)
}
