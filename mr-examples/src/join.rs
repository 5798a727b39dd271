//! Joins inputs that are sorted and partitioned alike. The maps merge them, so no shuffle is needed.

use mr_mapreduce::prelude::*;

use crate::support::args::take_flag;
use crate::support::named_formats::{named_input, named_output, take_job_flags};

const USAGE: &str = "join [-r REDUCES] [-inFormat CLASS] [-outFormat CLASS] [-outKey CLASS] [-outValue CLASS]
            [-joinOp inner|outer|override] IN... OUT";
const OPERATION: &str = "join.operation";

pub(crate) fn job(conf: &Configuration) -> Result<Job> {
    let (mut join, format) = (Join::new(), named_input(conf)?);
    for input in input_paths(conf)? {
        join = join.source(input, format.clone());
    }
    let builder = Job::builder(conf, "join");
    match conf.get_or(OPERATION, "inner")?.as_str() {
        "inner" => builder.input(join.inner()).mapper(Identity).output(named_output(conf)?).build(),
        "outer" => builder.input(join.outer()).mapper(Identity).output(named_output(conf)?).build(),
        "override" => builder.input(join.overriding()).mapper(Identity).output(named_output(conf)?).build(),
        other => bail!(Usage::new(format!("there is no join called {other:?}"), USAGE)),
    }
}

pub(crate) fn run(mut conf: Configuration, args: &[String]) -> Result<()> {
    let mut args = args.to_vec();
    if let Some([operation]) = take_flag(&mut args, "-joinOp", USAGE)? {
        conf.set(OPERATION, operation);
    }
    take_job_flags(&mut conf, &mut args, USAGE)?;
    let Some((output, inputs @ [_, ..])) = args.split_last() else {
        bail!(Usage::new("give at least one input and an output", USAGE));
    };
    inputs.iter().for_each(|input| add_input_path(&mut conf, input));
    set_output_path(&mut conf, output);
    conf.set_if_unset("mapreduce.job.reduces", 0);
    Job::from_fn(job, &conf)?.wait_for_completion(true)?;
    Ok(())
}
