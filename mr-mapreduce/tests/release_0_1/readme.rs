use mr_mapreduce::prelude::*;

fn tokenize(_offset: &LongWritable, line: &Text, cx: &mut Context<Text, LongWritable>) -> Result<()> {
    line.words().try_for_each(|word| cx.write(word, 1))
}

fn word_count(conf: &Configuration) -> Result<Job> {
    let stages = Job::builder(conf, "word count").input(TextInputFormat).mapper(map_fn(tokenize));
    stages.combiner(Sum).reducer(Sum).output(TextOutputFormat).build()
}

fn drive(mut conf: Configuration, args: &[String]) -> Result<()> {
    let [input, output] = args else { bail!(Usage::new("give two paths", "word-count IN OUT")) };
    add_input_path(&mut conf, input);
    set_output_path(&mut conf, output);
    Job::from_fn(word_count, &conf)?.wait_for_completion(true)?;
    Ok(())
}

fn main() -> std::process::ExitCode {
    Application::new().job(word_count).run(drive)
}
