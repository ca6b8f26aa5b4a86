//! Tomek links.

use super::cleaner::cleaner;
use super::remaining::Remaining;
use super::vote::Ballot;
use super::{Clean, Vote};
use crate::neighbors::{Near, Search, Voters, is_tied};
use crate::resampling::builder::setter;
use crate::{Label, Result};

/// Removes the rows in Tomek links: pairs of different classes that are each other's nearest row.
///
/// Such a pair is noise or sits on the boundary (Tomek, 1976). By default only its majority row is
/// removed; with [`Clean::All`] both rows are. The seed is not used.
///
/// Where several rows are equally near, all count as a row's nearest, and the row is in a link only
/// if they [outvote](Vote::Majority) it. So two identical rows with different labels form a link,
/// which imbalanced-learn can miss, and a few minority rows among many identical majority rows form
/// no link.
///
/// Every link has an end outside the largest class, so only those rows and their partners are
/// searched for: the rarer the other classes, the faster it runs.
///
/// ```
/// use counterweight::ndarray::array;
/// use counterweight::resampling::{Resample, TomekLinks};
///
/// let x = array![[0.0], [1.0], [5.0], [5.1], [9.0]];
/// let out = TomekLinks::new().resample(&x, &["ok", "ok", "ok", "fraud", "fraud"], 0)?;
/// assert_eq!(out.x(), array![[0.0], [1.0], [5.1], [9.0]]);
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// # Errors
///
/// Resampling returns an error if the search does not allow a value, `y` has one class, or a class
/// would lose every row.
#[derive(Debug, Clone, PartialEq)]
pub struct TomekLinks<L: Label> {
    clean: Clean<L>,
    search: Search,
}

impl<L: Label> TomekLinks<L> {
    /// Cleans the [majority classes](Clean::Common).
    pub fn new() -> Self {
        Self {
            clean: Clean::default(),
            search: Search::new(),
        }
    }

    setter!(clean);
    setter!(search);

    fn remove_rows(&self, remaining: &mut Remaining<'_>) -> Result<()> {
        remove_links(remaining)
    }
}

cleaner!(TomekLinks);

/// Removes the unprotected ends of the links among the kept rows.
pub(super) fn remove_links(remaining: &mut Remaining<'_>) -> Result<()> {
    // Either list holds an end of every link that matters.
    let (_, minority) = remaining.largest_and_rest();
    let cleaned = remaining.kept_where(|row| remaining.is_cleaned(row));
    let ends = std::cmp::min_by_key(minority, cleaned, Vec::len);

    let mut links = Links {
        remaining,
        ballot: Ballot::new(remaining, Vote::Majority, 1, false),
        outvoted: vec![None; remaining.labels.nrows()],
        chosen: remaining.flags(),
        linked: remaining.flags(),
    };
    let poll = remaining.poll(&remaining.kept, 1);
    poll.run(&ends, &mut |rows, voters| links.visit(rows, voters))?;

    let mut is_end = remaining.flags();
    ends.iter().for_each(|&end| is_end[end] = true);
    let others = remaining.kept_where(|row| !is_end[row]);
    let partners = remaining.kept_where(|row| !is_end[row] && links.chosen[row]);
    // A partner is cleared by the first row found nearer than the ends that chose it.
    let width = 2.min(remaining.kept.len() - 1);
    let (partners, lists) = remaining.sift(partners, (&ends, &others), width, |row, list| {
        is_tied(list, 1) || links.is_mutual(row, list[0])
    })?;
    poll.finish(&partners, &lists, &mut |rows, voters| {
        links.visit(rows, voters)
    })?;

    let linked = links.linked;
    let remedy = "every row of it is in a Tomek link, so protect the class with `clean`";
    remaining.remove(|row| linked[row], remedy)
}

/// What is known of each input row. A link is found when the second of its ends is visited.
struct Links<'a> {
    remaining: &'a Remaining<'a>,
    ballot: Ballot<'a>,
    /// The squared distance to the row's nearest rows, if they outvote it.
    outvoted: Vec<Option<f64>>,
    /// Whether the row is among the nearest rows of an outvoted row of another class.
    chosen: Vec<bool>,
    linked: Vec<bool>,
}

impl Links<'_> {
    /// Whether `other` is an outvoted row of another class that has `row` among its nearest.
    fn is_mutual(&self, row: usize, (squared, other): Near) -> bool {
        self.outvoted[other] == Some(squared) && self.remaining.differ(row, other)
    }

    fn visit(&mut self, rows: &[usize], nearest: &[Voters<'_>]) {
        if !self.ballot.rejects(rows[0], nearest.iter().copied()) {
            return;
        }
        (rows.iter()).for_each(|&row| self.outvoted[row] = Some(nearest[0].squared));
        let own = rows[0];
        let enemies = (nearest.iter()).filter(|others| self.remaining.differ(own, others.rows[0]));
        for others in enemies.flat_map(Voters::duplicates) {
            flag(&mut self.chosen, others);
            if self.is_mutual(own, (nearest[0].squared, others[0])) {
                flag(&mut self.linked, rows);
                flag(&mut self.linked, others);
            }
        }
    }
}

/// Flags a group of duplicate rows. A group that is already flagged costs constant time.
fn flag(flags: &mut [bool], duplicates: &[usize]) {
    if !flags[duplicates[0]] {
        duplicates.iter().for_each(|&row| flags[row] = true);
    }
}
