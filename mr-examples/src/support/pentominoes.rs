//! The ways in which pentominoes can lie on a board.

/// The `(x, y)` of a piece's squares, sorted.
pub(crate) type Squares = [(i32, i32); 5];

/// Each piece's name and its rows as binary numbers. The last six differ from their mirror images.
const PIECES: [(u8, &[u8]); 12] = [
    (b'x', &[0b010, 0b111, 0b010]),
    (b'v', &[0b100, 0b100, 0b111]),
    (b't', &[0b111, 0b010, 0b010]),
    (b'w', &[0b001, 0b011, 0b110]),
    (b'u', &[0b101, 0b111]),
    (b'i', &[0b11111]),
    (b'f', &[0b011, 0b110, 0b010]),
    (b'p', &[0b11, 0b11, 0b10]),
    (b'z', &[0b110, 0b010, 0b011]),
    (b'n', &[0b1100, 0b0111]),
    (b'y', &[0b0010, 0b1111]),
    (b'l', &[0b0001, 0b1111]),
];

/// One piece in one place.
#[derive(Clone, Copy)]
pub(crate) struct Placement {
    pub(crate) piece: usize,
    pub(crate) name: u8,
    pub(crate) squares: Squares,
}

/// Every placement. One-sided pieces are never turned over, and their mirror images have capital names.
///
/// The cross stays in the upper left quarter, which leaves out most mirror images of solutions.
pub(crate) fn placements(width: i32, height: i32, one_sided: bool) -> Vec<Placement> {
    let mut pieces: Vec<_> = PIECES.map(|(name, rows)| (name, squares(rows))).into();
    if one_sided {
        let mirror =
            |&(name, shape): &(u8, Squares)| (name.to_ascii_uppercase(), moved(shape, |x, y| (-x, y)));
        pieces.extend(pieces[6..].iter().map(mirror).collect::<Vec<_>>());
    }
    let mut all = Vec::new();
    for (piece, (name, shape)) in pieces.into_iter().enumerate() {
        for shape in orientations(shape, one_sided) {
            let (right, bottom) = shape.iter().fold((0, 0), |far, &(x, y)| (far.0.max(x), far.1.max(y)));
            let corners = (0..width - right).flat_map(|x| (0..height - bottom).map(move |y| (x, y)));
            for (left, top) in
                corners.filter(|&(x, y)| name != b'x' || (2 * x + right < width && 2 * y + bottom < height))
            {
                all.push(Placement { piece, name, squares: shape.map(|(x, y)| (left + x, top + y)) });
            }
        }
    }
    all
}

fn squares(rows: &[u8]) -> Squares {
    let row =
        |(y, &bits): (i32, &u8)| (0..5).filter(move |bit| bits >> bit & 1 == 1).map(move |bit| (-bit, y));
    let all: Vec<_> = (0..).zip(rows).flat_map(row).collect();
    moved(std::array::from_fn(|index| all[index]), |x, y| (x, y))
}

fn orientations(shape: Squares, one_sided: bool) -> Vec<Squares> {
    let turns = std::iter::successors(Some(shape), |&shape| Some(moved(shape, |x, y| (y, -x)))).take(4);
    let turned_over = turns.clone().filter(|_| !one_sided).map(|shape| moved(shape, |x, y| (x, -y)));
    let mut distinct = Vec::new();
    for shape in turns.chain(turned_over) {
        if !distinct.contains(&shape) {
            distinct.push(shape);
        }
    }
    distinct
}

/// Moves each square, and then the whole shape into the upper left corner.
fn moved(shape: Squares, to: impl Fn(i32, i32) -> (i32, i32)) -> Squares {
    let mut shape = shape.map(|(x, y)| to(x, y));
    let (left, top) = shape.iter().fold(shape[0], |near, &(x, y)| (near.0.min(x), near.1.min(y)));
    shape.sort_unstable();
    shape.map(|(x, y)| (x - left, y - top))
}
