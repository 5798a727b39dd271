//! Prints the settings that `HADOOP_CONF_DIR` and the generic options add up to.
//!
//! `cargo run -p mr-conf --example settings -- -conf job.xml -D a=1`

use std::process::ExitCode;

use mr_conf::{Configuration, GenericOptions};

fn main() -> ExitCode {
    let Err(error) = print_settings() else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}

fn print_settings() -> anyhow::Result<()> {
    let mut conf = Configuration::from_env()?;
    GenericOptions::new().apply(&mut conf, std::env::args().skip(1))?;
    for (key, value) in conf.expanded()? {
        println!("{key}={value:?}");
    }
    Ok(())
}
