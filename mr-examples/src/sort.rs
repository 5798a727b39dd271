//! Sorts records by key. The shuffle does it all; with `-totalOrder`, the part files are in order too.

use mr_mapreduce::prelude::*;

use crate::support::args::{number, take_flag};
use crate::support::named_formats::{named_input, named_output, take_job_flags};

const USAGE: &str = "sort [-r REDUCES] [-inFormat CLASS] [-outFormat CLASS] [-outKey CLASS] [-outValue CLASS]
            [-totalOrder FREQUENCY SAMPLES MAX_SPLITS] IN OUT";
const TOTAL_ORDER: &str = "sort.total.order";

pub(crate) fn job(conf: &Configuration) -> Result<Job> {
    let mut stages = Job::builder(conf, "sorter").input(named_input(conf)?).mapper(Identity);
    if conf.get_bool(TOTAL_ORDER, false)? {
        stages = stages.partitioner(TotalOrderPartitioner::new());
    }
    stages.output(named_output(conf)?).build()
}

pub(crate) fn run(mut conf: Configuration, args: &[String]) -> Result<()> {
    let mut args = args.to_vec();
    let total_order = take_flag(&mut args, "-totalOrder", USAGE)?;
    take_job_flags(&mut conf, &mut args, USAGE)?;
    let [input, output] = &args[..] else { bail!(Usage::new("give an input and an output", USAGE)) };
    add_input_paths(&mut conf, input);
    set_output_path(&mut conf, output);

    let temp = total_order.is_some().then(|| TempFolder::beside_output(&conf)).transpose()?;
    if let (Some([frequency, samples, max_splits]), Some(temp)) = (total_order, &temp) {
        let sampler = InputSampler::Random {
            frequency: number(&frequency, "FREQUENCY", USAGE)?,
            samples: number(&samples, "SAMPLES", USAGE)?,
            max_splits: match number::<isize>(&max_splits, "MAX_SPLITS", USAGE)? {
                ..=0 => usize::MAX,
                most => most as usize,
            },
        };
        let sample = sampler.sample(&conf, &named_input(&conf)?)?;
        set_partition_file(&mut conf, temp.join("cuts"));
        TotalOrderPartitioner::new().write_partition_file(&mut conf, sample)?;
        conf.set(TOTAL_ORDER, true);
    }
    Job::from_fn(job, &conf)?.wait_for_completion(true)?;
    Ok(())
}
