//! Example programs, one in each file. Each has a row in both tables below.
#![forbid(unsafe_code)]

mod aggregatewordcount;
mod aggregatewordhist;
mod bbp;
mod calculatesum;
mod completions;
mod components;
mod grep;
mod invertedindex;
mod join;
mod kmeans;
mod multifilewc;
mod oldwordcount;
mod pagerank;
mod pentomino;
mod pi;
mod randomtextwriter;
mod randomwriter;
mod recordcounter;
mod reducejoin;
mod secondarysort;
mod sessionize;
mod sort;
mod sudoku;
mod support;
mod teragen;
mod terasort;
mod teravalidate;
mod wordcount;
mod wordmean;
mod wordmedian;
mod wordstandarddeviation;

use std::process::ExitCode;

use mr_mapreduce::prelude::*;

fn main() -> ExitCode {
    support::help::answer(programs()).unwrap_or_else(|| jobs().run_programs(programs()))
}

/// Every function that builds a job or runs a pipeline, so that its tasks can run in other processes.
fn jobs() -> Application {
    Application::new()
        .job(aggregatewordcount::job)
        .job(aggregatewordhist::job)
        .job(bbp::job)
        .job(calculatesum::job)
        .job(invertedindex::job)
        .job(join::job)
        .job(multifilewc::job)
        .job(oldwordcount::job)
        .job(pentomino::job)
        .job(pi::job)
        .job(randomtextwriter::job)
        .job(randomwriter::job)
        .job(recordcounter::job)
        .job(reducejoin::job)
        .job(secondarysort::job)
        .job(sessionize::job)
        .job(sort::job)
        .job(teragen::job)
        .job(terasort::job)
        .job(teravalidate::job)
        .job(wordcount::job)
        .job(wordmean::job)
        .job(wordmedian::job)
        .job(wordstandarddeviation::job)
        .pipeline(components::components)
        .pipeline(grep::grep)
        .pipeline(kmeans::kmeans)
        .pipeline(pagerank::pagerank)
}

fn programs() -> ProgramDriver<'static> {
    ProgramDriver::new()
        .add("aggregatewordcount", "Counts words with the aggregate library", aggregatewordcount::run)
        .add("aggregatewordhist", "Describes how often words occur", aggregatewordhist::run)
        .add("bbp", "Computes exact hexadecimal digits of pi", bbp::run)
        .add("calculatesum", "Sums column 3 by column 1", calculatesum::CalculateSum::default())
        .add("completions", "Prints a completion script for bash, zsh or fish", completions::run)
        .add("components", "Finds the connected components of a graph", components::run)
        .add("grep", "Counts the matches of a regular expression", grep::run)
        .add("invertedindex", "Lists the files that have each word", invertedindex::run)
        .add("join", "Joins sorted inputs in the maps", join::run)
        .add("kmeans", "Finds the centres of clusters of points", kmeans::run)
        .add("multifilewc", "Counts words, with many files to a map", multifilewc::run)
        .add("oldwordcount", "Counts words with the old mapred API", oldwordcount::run)
        .add("pagerank", "Ranks the pages of a graph", pagerank::run)
        .add("pentomino", "Finds the ways to fill a board with pentominoes", pentomino::run)
        .add("pi", "Estimates pi from points in a square", pi::run)
        .add("randomtextwriter", "Writes random sentences", randomtextwriter::run)
        .add("randomwriter", "Writes random binary records", randomwriter::run)
        .add("recordcounter", "Counts lines and error lines with counters", recordcounter::run)
        .add("reducejoin", "Joins customers with their orders", reducejoin::run)
        .add("secondarysort", "Groups pairs of integers, with sorted values", secondarysort::run)
        .add("sessionize", "Cuts a log of visits into sessions", sessionize::run)
        .add("sort", "Sorts records by key", sort::run)
        .add("sudoku", "Solves Sudoku puzzles", sudoku::run)
        .add("teragen", "Writes 100-byte records for terasort", teragen::run)
        .add("terasort", "Sorts 100-byte records", terasort::run)
        .add("teravalidate", "Checks the output of terasort", teravalidate::run)
        .add("wordcount", "Counts words", wordcount::run)
        .add("wordmean", "Prints the mean length of words", wordmean::run)
        .add("wordmedian", "Prints the median length of words", wordmedian::run)
        .add("wordstandarddeviation", "Prints the spread of word lengths", wordstandarddeviation::run)
}
