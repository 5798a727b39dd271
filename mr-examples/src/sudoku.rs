//! Prints every solution of Sudoku puzzles. As in Hadoop, it runs no job.
//!
//! A puzzle has a line for each row, with spaces between its numbers and `?` for an empty cell.

use std::io::{BufWriter, Write, stdout};

use mr_mapreduce::io::java::parse_int;
use mr_mapreduce::prelude::*;

use crate::support::exact_cover::ExactCover;

const MAX_SIZE: usize = 36;

type Grid = Vec<Vec<Option<usize>>>;

fn read(conf: &Configuration) -> Result<Grid> {
    let mut grid = Grid::new();
    read_input(conf, &TextInputFormat, |_, line| {
        let size = line.words().count();
        if size == 0 {
            return Ok(());
        }
        let row = grid.len() + 1;
        ensure!(size.max(row) <= MAX_SIZE, "it has more than {MAX_SIZE} rows or columns");
        let cell = |word: &[u8]| match parse_int(word) {
            Some(number) if (1..=size as i32).contains(&number) => Ok(Some(number as usize)),
            _ if word == b"?" => Ok(None),
            _ => bail!(
                "row {row} has {}, which is neither ? nor 1 to {size}; put spaces between cells",
                excerpt(word)
            ),
        };
        grid.push(line.words().map(cell).collect::<Result<_>>()?);
        Ok(())
    })?;
    let size = grid.len();
    ensure!(size > 0, "it is empty");
    if let Some(row) = grid.iter().position(|row| row.len() != size) {
        bail!("it has {size} rows, but row {} has {} cells", row + 1, grid[row].len());
    }
    ensure!(size.is_multiple_of(size.isqrt()), "a side of {size} cannot be divided into boxes");
    Ok(grid)
}

fn solve(grid: &Grid, out: &mut impl Write) -> Result<()> {
    let size = grid.len();
    let (box_height, box_width) = (size.isqrt(), size / size.isqrt());
    // Each column, row and box needs each number once, and each cell needs one number.
    let mut cover = ExactCover::new(4 * size * size);
    let mut moves = Vec::new();
    for (x, y) in (0..size).flat_map(|x| (0..size).map(move |y| (x, y))) {
        let square = x / box_width * box_width + y / box_height;
        for number in grid[y][x].map_or(0..size, |given| given - 1..given) {
            let needs = [(x, number), (size + y, number), (2 * size + square, number), (3 * size + x, y)];
            cover.add(&needs.map(|(major, minor)| major * size + minor));
            moves.push((y * size + x, number + 1));
        }
    }
    let (mut cells, mut solutions) = (vec![0; size * size], 0_u64);
    cover.search(&[], &mut |step| {
        if step.is_solution {
            solutions += 1;
            step.chosen.iter().map(|&option| moves[option]).for_each(|(cell, number)| cells[cell] = number);
            for row in cells.chunks(size) {
                row.iter().try_for_each(|number| write!(out, "{number} "))?;
                writeln!(out)?;
            }
            writeln!(out)?;
        }
        Ok(true)
    })?;
    Ok(writeln!(out, "Found {solutions} solutions")?)
}

pub(crate) fn run(mut conf: Configuration, puzzles: &[String]) -> Result<()> {
    ensure!(!puzzles.is_empty(), Usage::new("give a puzzle", "sudoku PUZZLE..."));
    let mut out = BufWriter::new(stdout());
    for puzzle in puzzles {
        set_input_path(&mut conf, puzzle);
        let grid = read(&conf).with_context(|| format!("cannot read the puzzle {puzzle}"))?;
        writeln!(out, "Solving {puzzle}")?;
        solve(&grid, &mut out)?;
        out.flush()?;
    }
    Ok(())
}
