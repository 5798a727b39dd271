//! Cuts a log of `user<TAB>seconds<TAB>page` lines, in any order, into sessions.
//!
//! A secondary sort hands each user's visits to the reducer in time order, so it holds only one session.

use std::time::Duration;

use mr_mapreduce::io::java::parse_long;
use mr_mapreduce::prelude::*;

use crate::support::args::set_paths;

/// Sorts by user and then time, which is the order of its fields.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Visit {
    user: Text,
    time: i64,
}

impl Record for Visit {
    fn partition_hash(&self) -> i32 {
        self.user.hash_code()
    }
}

/// Prints as its fields, with tabs between them.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Session {
    start: i64,
    end: i64,
    visits: u64,
    first_page: Text,
    last_page: Text,
}

impl Record for Session {}

#[derive(Clone, Default)]
struct ParseVisit(Visit);

impl Mapper<LongWritable, Text> for ParseVisit {
    type KeyOut = Visit;
    type ValueOut = Text;

    fn map(&mut self, _offset: &LongWritable, line: &Text, cx: &mut Context<Visit, Text>) -> Result<()> {
        let mut fields = line.fields(b'\t');
        match (fields.next(), fields.next().and_then(parse_long), fields.next()) {
            (Some(user), Some(time), Some(page)) => {
                self.0.user.set(user);
                self.0.time = time;
                cx.write(&self.0, page)
            }
            _ if line.trim_ascii().is_empty() => Ok(()),
            _ => Err(permanent(format!("not user<TAB>seconds<TAB>page: {}", excerpt(line)))),
        }
    }
}

#[derive(Clone)]
struct CutSessions {
    longest_gap: u64,
    session: Session,
}

impl Reducer<Visit, Text> for CutSessions {
    type KeyOut = Text;
    type ValueOut = Session;

    fn reduce(
        &mut self,
        first: &Visit,
        pages: &mut Values<Visit, Text>,
        cx: &mut Context<Text, Session>,
    ) -> Result<()> {
        let session = &mut self.session;
        session.visits = 0;
        while let Some((visit, page)) = pages.next_with_key()? {
            if session.visits > 0 && visit.time.abs_diff(session.end) > self.longest_gap {
                cx.write(&first.user, &*session)?;
                session.visits = 0;
            }
            if session.visits == 0 {
                session.start = visit.time;
                session.first_page.set(page);
            }
            session.visits += 1;
            session.end = visit.time;
            session.last_page.set(page);
        }
        cx.write(&first.user, &*session)
    }
}

pub(crate) fn job(conf: &Configuration) -> Result<Job> {
    let longest_gap = conf.get_time_in("sessionize.gap", 1800, Duration::from_secs(1))?;
    let longest_gap = longest_gap.try_into().map_err(|_| conf.invalid("sessionize.gap", "0 or more"))?;
    Job::builder(conf, "sessionize")
        .input(TextInputFormat)
        .mapper(ParseVisit::default())
        .group_by(|a, b| a.user.cmp(&b.user))
        .reducer(CutSessions { longest_gap, session: Session::default() })
        .output(TextOutputFormat)
        .build()
}

pub(crate) fn run(mut conf: Configuration, args: &[String]) -> Result<()> {
    set_paths(&mut conf, args, "sessionize")?;
    Job::from_fn(job, &conf)?.wait_for_completion(true)?;
    Ok(())
}
