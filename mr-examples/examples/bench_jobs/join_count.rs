//! Joins `user, day, amount` lines with `user, name` lines, and counts the events by the name's first two letters.

use mr_mapreduce::prelude::*;

pub(crate) fn join_count(pipeline: &Pipeline) -> Result<()> {
    let folder = &input_paths(pipeline.conf())?[0];
    let [users, events] = ["users.txt", "events.txt"]
        .map(|name| pipeline.read_from(folder.join(name), KeyValueTextInputFormat));
    let initials = users.then("initials", |job| {
        job.map::<Text, (u8, u8)>(|user, name, cx| match name[..] {
            [first, second, ..] => cx.write(user, (first, second)),
            _ => Err(permanent("a name has under two letters")),
        })
        .reducers(0)
    })?;
    let counts = events.lookup(&initials.table()?, |user, _| user)?.then("count", |job| {
        job.map::<Text, i64>(|_, (_, (first, second)), cx| cx.write(&[*first, *second][..], 1))
            .combiner(Sum)
            .reducer(Sum)
    })?;
    counts.write(TextOutputFormat)
}
