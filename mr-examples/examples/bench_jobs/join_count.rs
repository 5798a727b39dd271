//! Joins `user, day, amount` lines with `user, name` lines, and counts the events by the name's first two letters.

use mr_mapreduce::prelude::*;

pub(crate) fn join_count(pipeline: &Pipeline) -> Result<()> {
    let folder = &input_paths(pipeline.conf())?[0];
    let [users, events] = ["users.txt", "events.txt"]
        .map(|name| pipeline.read_from(folder.join(name), KeyValueTextInputFormat));
    let mut names = users.then("users", |job| job.mapper(Identity).reducers(0))?.table()?;
    let counts = events.then("count", |job| {
        job.map::<Text, i64>(move |user, _, cx| match names.get(user)? {
            Some(name) => cx.write(&name[..name.len().min(2)], 1),
            None => Ok(()),
        })
        .combiner(Sum)
        .reducer(Sum)
    })?;
    counts.write(TextOutputFormat)
}
