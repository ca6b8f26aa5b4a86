//! Splits that give every part its share of each tag.

use ndarray::{ArrayView2, AsArray, Ix2};

use crate::base::input::{self, Matrix};
use crate::base::memory;
use crate::base::seed::Stream;
use crate::validation::Split;
use crate::{Error, Result};

/// Cuts tagged rows into folds that each get their share of every tag, by iterative stratification
/// (Sechidis, Tsoumakas and Vlahavas, 2011).
///
/// It takes the tag with the fewest unplaced rows, and gives each of them to the fold that most
/// lacks that tag, then to the one that most lacks rows, then at random. Rare tags thus reach as
/// many folds as they can, and the folds may differ a little in size. None is empty.
///
/// ```
/// use counterweight::multilabel::LabelFolds;
/// use counterweight::ndarray::Array2;
///
/// let tags = Array2::from_shape_fn((100, 2), |(row, tag)| row < [5, 40][tag]);
/// for split in LabelFolds::new().folds(5).split(&tags, 42)? {
///     assert_eq!(split.test().iter().filter(|&&row| tags[[row, 0]]).count(), 1);
/// }
/// assert_eq!(LabelFolds::holdout(&tags, 0.2, 42)?.test().len(), 20);
/// # Ok::<(), counterweight::Error>(())
/// ```
#[doc(alias = "MultilabelStratifiedKFold")]
#[derive(Debug, Clone, PartialEq)]
pub struct LabelFolds {
    folds: usize,
}

impl Default for LabelFolds {
    fn default() -> Self {
        Self::new()
    }
}

impl LabelFolds {
    /// Five folds.
    pub fn new() -> Self {
        Self { folds: 5 }
    }

    /// The number of folds, 2 or more.
    #[must_use]
    pub fn folds(mut self, folds: usize) -> Self {
        self.folds = folds;
        self
    }

    /// One split for each fold, which it tests on.
    ///
    /// # Errors
    ///
    /// If `tags` is empty, there are fewer than 2 folds or more than rows, or the splits are too
    /// large to hold.
    pub fn split<'a>(&self, tags: impl AsArray<'a, bool, Ix2>, seed: u64) -> Result<Vec<Split>> {
        const WHAT: &str = "the splits";
        let (tags, folds) = (tags.into(), input::at_least("folds", self.folds, 2)?);
        check_rows(tags, folds)?;
        memory::probe::<usize>(WHAT, memory::area(WHAT, folds, tags.nrows())?)?;
        let parts = deal(tags, &vec![1.0 / folds as f64; folds], seed)?;
        (0..folds)
            .map(|fold| Split::holding_out(&parts, fold))
            .collect()
    }

    /// One split, made in the same way, that tests on about `test_share` of the rows.
    ///
    /// Each tag's share is rounded to whole rows. So where most rows have a tag with only a few,
    /// the test part can be far from that size, and a [`split`](Self::split) is more even.
    ///
    /// # Errors
    ///
    /// If `tags` has fewer than two rows or no column, or `test_share` is outside (0, 1).
    pub fn holdout<'a>(
        tags: impl AsArray<'a, bool, Ix2>,
        test_share: f64,
        seed: u64,
    ) -> Result<Split> {
        let (tags, share) = (tags.into(), input::unit_open("test_share", test_share)?);
        check_rows(tags, 2)?;
        Split::holding_out(&deal(tags, &[share, 1.0 - share], seed)?, 0)
    }
}

fn check_rows(tags: ArrayView2<'_, bool>, parts: usize) -> Result<()> {
    input::non_empty("tags", tags.nrows())?;
    if tags.nrows() >= parts {
        return Ok(());
    }
    let rows = tags.nrows();
    let found = format_args!("a matrix with {rows} rows");
    Err(Error::parameter(
        "tags",
        found,
        format!("a row for each of the {parts} parts"),
    ))
}

/// The part of each row, where the parts are to get these `shares`.
fn deal(tags: ArrayView2<'_, bool>, shares: &[f64], seed: u64) -> Result<Vec<u32>> {
    let tags = Matrix::new("tags", tags)?;
    let mut stream = Stream::new(seed, &[]);
    let mut order = memory::collect("the rows", 0..tags.nrows())?;
    stream.shuffle(&mut order);
    let tags_of = |row: usize| {
        (0..)
            .zip(tags.row(row))
            .filter_map(|(tag, &has)| has.then_some(tag))
    };
    let mut rows_of = memory::filled("the tags", tags.ncols(), Vec::new())?;
    for &row in &order {
        tags_of(row).for_each(|tag: usize| rows_of[tag].push(row));
    }

    let mut dealt = Dealt {
        shares,
        parts: memory::filled("the parts", tags.nrows(), None)?,
        sizes: vec![0; shares.len()],
        unplaced: tags.nrows(),
        empty_parts: shares.len(),
        stream,
    };
    let mut unplaced: Vec<usize> = rows_of.iter().map(Vec::len).collect();
    let rarest = |unplaced: &[usize]| {
        (0..unplaced.len())
            .filter(|&tag| unplaced[tag] > 0)
            .min_by_key(|&tag| unplaced[tag])
    };
    while let Some(tag) = rarest(&unplaced) {
        for row in dealt.place(&rows_of[tag]) {
            tags_of(row).for_each(|tag: usize| unplaced[tag] -= 1);
        }
    }
    dealt.place(&order);
    Ok(dealt.parts.into_iter().flatten().collect())
}

struct Dealt<'a> {
    shares: &'a [f64],
    parts: Vec<Option<u32>>,
    sizes: Vec<usize>,
    unplaced: usize,
    empty_parts: usize,
    stream: Stream,
}

impl Dealt<'_> {
    /// Places those of one tag's `rows` that have no part yet, and returns them.
    fn place(&mut self, rows: &[usize]) -> Vec<usize> {
        let mut held = vec![0; self.shares.len()];
        (rows.iter().filter_map(|&row| self.parts[row])).for_each(|part| held[part as usize] += 1);
        let open: Vec<usize> = rows
            .iter()
            .copied()
            .filter(|&row| self.parts[row].is_none())
            .collect();
        for &row in &open {
            let lack =
                |all: usize, has: usize, part: usize| all as f64 * self.shares[part] - has as f64;
            let claim = |part: usize| {
                // The last rows must go to the parts that are still empty.
                let is_urgent = self.sizes[part] == 0 && self.unplaced <= self.empty_parts;
                let of_rows = lack(self.parts.len(), self.sizes[part], part);
                (is_urgent, lack(rows.len(), held[part], part), of_rows)
            };
            let parts = 0..self.shares.len();
            let most = parts
                .clone()
                .map(claim)
                .fold(claim(0), |a, b| if b > a { b } else { a });
            let tied: Vec<usize> = parts.filter(|&part| claim(part) == most).collect();
            let part = tied[self.stream.below(tied.len())];

            self.empty_parts -= usize::from(self.sizes[part] == 0);
            self.parts[row] = Some(part as u32);
            self.sizes[part] += 1;
            held[part] += 1;
            self.unplaced -= 1;
        }
        open
    }
}
