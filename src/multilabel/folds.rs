//! Splits that give every part its share of each tag.

use ndarray::{ArrayView2, AsArray, Ix2};

use crate::base::input::{self, Matrix};
use crate::base::memory;
use crate::base::seed::Stream;
use crate::validation::{Split, limits};
use crate::{Error, Result};

/// Splits tagged rows into folds that each get their share of every tag, by iterative
/// stratification (Sechidis, Tsoumakas and Vlahavas, 2011).
///
/// It takes the tag with the fewest unplaced rows, and gives each of them to the fold that is
/// furthest below its share of that tag. A tie goes to the fold that is furthest below its share of
/// the rows, and then to a random one. Rare tags thus reach as many folds as they can, and the
/// folds may differ a little in size. No fold is empty.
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

    /// The number of folds, from 2 to 100,000.
    #[must_use]
    pub fn folds(mut self, folds: usize) -> Self {
        self.folds = folds;
        self
    }

    /// Returns one split for each fold, with that fold as the test set.
    ///
    /// # Errors
    ///
    /// If `tags` is empty, the folds are fewer than 2 or more than the rows or 100,000, or the
    /// splits are too large to hold.
    pub fn split<'a>(&self, tags: impl AsArray<'a, bool, Ix2>, seed: u64) -> Result<Vec<Split>> {
        const WHAT: &str = "the splits";
        let (tags, folds) = (tags.into(), limits::folds(self.folds, 2)?);
        check_rows(tags, folds)?;
        memory::probe::<usize>(WHAT, memory::area(WHAT, folds, tags.nrows())?)?;
        let parts = assign(tags, &vec![1.0 / folds as f64; folds], seed)?;
        (0..folds)
            .map(|fold| Split::holding_out(&parts, fold))
            .collect()
    }

    /// One split, made in the same way, that tests on about `test_share` of the rows.
    ///
    /// Each tag's share is rounded to whole rows, and a tag on two rows or more gets a row in each
    /// part, unless moving that row would leave a part without another tag. So where most rows have
    /// a rare tag, the test part can be far from that size, and a [`split`](Self::split) is more
    /// even.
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
        Split::holding_out(&assign(tags, &[share, 1.0 - share], seed)?, 0)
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
fn assign(tags: ArrayView2<'_, bool>, shares: &[f64], seed: u64) -> Result<Vec<u32>> {
    let tags = Matrix::new("tags", tags)?;
    let lists = TagLists::new(&tags)?;
    let mut stream = Stream::new(seed, &[]);
    let mut order = memory::collect("the rows", 0..tags.nrows())?;
    stream.shuffle(&mut order);
    let mut rows_of = memory::filled("the tags", tags.ncols(), Vec::new())?;
    for &row in &order {
        lists.of(row).for_each(|tag| rows_of[tag].push(row));
    }

    let mut assignment = Assignment {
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
        for row in assignment.place(&rows_of[tag]) {
            lists.of(row).for_each(|tag| unplaced[tag] -= 1);
        }
    }
    assignment.place(&order);
    let mut parts: Vec<u32> = assignment.parts.into_iter().flatten().collect();
    reach_every_part(&lists, &rows_of, shares.len(), &mut parts)?;
    Ok(parts)
}

/// Brings tags to the parts that lack them, which happens if all of a tag's rows were placed for
/// the sake of other tags. A row moves only if its old part keeps a row of each of its tags.
fn reach_every_part(
    lists: &TagLists,
    rows_of: &[Vec<usize>],
    count: usize,
    parts: &mut [u32],
) -> Result<()> {
    const WHAT: &str = "the table of tags by folds";
    let mut held = memory::filled(WHAT, memory::area(WHAT, rows_of.len(), count)?, 0_usize)?;
    for (tag, rows) in rows_of.iter().enumerate() {
        (rows.iter()).for_each(|&row| held[tag * count + parts[row] as usize] += 1);
    }
    for (tag, rows) in rows_of.iter().enumerate() {
        let mut lacking: Vec<usize> = (0..count)
            .filter(|part| held[tag * count + part] == 0)
            .collect();
        for &row in rows {
            let Some(&to) = lacking.last() else { break };
            let (from, own) = (parts[row] as usize, lists.of(row));
            if own.clone().all(|tag| held[tag * count + from] > 1) {
                for tag in own {
                    held[tag * count + from] -= 1;
                    held[tag * count + to] += 1;
                }
                parts[row] = to as u32;
                lacking.pop();
            }
        }
    }
    Ok(())
}

/// The tags of each row. Rows are visited in a random order, and these lists are far shorter to read
/// than rows of the matrix.
struct TagLists {
    /// For each row and one more, where its list starts.
    starts: Vec<usize>,
    tags: Vec<usize>,
}

impl TagLists {
    fn new(matrix: &Matrix<'_, bool>) -> Result<Self> {
        let len = matrix.values().iter().filter(|&&has| has).count();
        let mut tags = memory::with_capacity("the tags", len)?;
        let mut starts = memory::with_capacity("the rows", matrix.nrows() + 1)?;
        starts.push(0);
        for row in matrix.rows() {
            tags.extend((0..).zip(row).filter_map(|(tag, &has)| has.then_some(tag)));
            starts.push(tags.len());
        }
        Ok(Self { starts, tags })
    }

    fn of(&self, row: usize) -> impl Iterator<Item = usize> + Clone {
        self.tags[self.starts[row]..self.starts[row + 1]]
            .iter()
            .copied()
    }
}

/// The parts of the rows that have been placed so far.
struct Assignment<'a> {
    shares: &'a [f64],
    parts: Vec<Option<u32>>,
    sizes: Vec<usize>,
    unplaced: usize,
    empty_parts: usize,
    stream: Stream,
}

impl Assignment<'_> {
    /// Places those of one tag's `rows` that have no part yet, and returns them.
    fn place(&mut self, rows: &[usize]) -> Vec<usize> {
        let mut held = vec![0; self.shares.len()];
        (rows.iter().filter_map(|&row| self.parts[row])).for_each(|part| held[part as usize] += 1);
        let open: Vec<usize> = rows
            .iter()
            .copied()
            .filter(|&row| self.parts[row].is_none())
            .collect();
        for (done, &row) in open.iter().enumerate() {
            // A tag's last rows must go to the parts that still lack it.
            let lacking = held.iter().filter(|&&has| has == 0).count();
            let is_last = open.len() - done <= lacking;
            let lack =
                |all: usize, has: usize, part: usize| all as f64 * self.shares[part] - has as f64;
            let claim = |part: usize| {
                // The last rows must go to the parts that are still empty.
                let is_urgent = self.sizes[part] == 0 && self.unplaced <= self.empty_parts;
                let of_rows = lack(self.parts.len(), self.sizes[part], part);
                let of_tag = lack(rows.len(), held[part], part);
                (is_urgent, is_last && held[part] == 0, of_tag, of_rows)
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
