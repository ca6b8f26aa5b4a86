//! Compares all pairs in 16-bit integers, and measures exactly only those that may be nearest.
//!
//! | Term | Meaning | File |
//! |---|---|---|
//! | grid | rows rounded to 16-bit integers within a *ball* around them | `grid` |
//! | gap | half the squared distance of two rows on the grid, which is exact | `grid` |
//! | gate | the largest gap at which a row may still be among a query's nearest | `grid` |
//! | panel | 32 rounded rows, stored as *strips* of one `i32` for each row | `grid` |
//! | block | up to 8 panels, the unit of work | `grid` |
//! | meeting | the gaps between two blocks, found for a *batch* of 8 rows at a time | `kernel` |
//! | floor | minus a gate, as the kernel's sums are minus the gaps | `shortlist` |
//! | shortlist | the rows that passed a query's gate, and are not measured yet | `shortlist` |
//! | sweep | all meetings on one grid | `sweep` |
//! | group | rows with a grid of their own | `groups` |
//! | visitor | a query of one group, in the sweep of another, its *host* | here |
//! | shell | the visitors at about one distance from a host, which share a grid | here |
//!
//! A sweep rounds its rows and lets the blocks meet. A row that passes a gate joins a shortlist.
//! When that fills, the gate narrows to its k-th gap, and what is left at the end is measured by the
//! deciding formula.
//!
//! Sixteen bits cannot tell apart the rows of a cluster that is tiny beside the whole data, so such
//! clusters become groups. Each group is swept by itself, and then with the visitors that can
//! reach it.

mod grid;
mod groups;
mod kernel;
mod shortlist;
mod sweep;

use super::cells;
use super::lists::{self, Lists, Member, Query};
use super::one_hot::OneHot;
use super::points::Points;
use crate::Result;
use crate::base::order;
use crate::base::parallel;
use crate::base::progress::Meter;
use groups::{Ball, Group};
use sweep::Sweep;

/// Visitors share a grid with those about as far away, so that one outlier does not coarsen it
/// for all. Each shell ends this many times farther out than the last.
const SHELL_RATIO: f64 = 4.0;
const SHELLS: usize = 6;
/// Up to this many columns, blocks of near rows narrow the gates early enough to repay the sorting.
const ORDERED_COLUMNS: usize = 16;

/// Fills the lists. Returns `false`, and does nothing, if the rows lie too far apart for a grid.
pub(super) fn search(
    exact: Points<'_>,
    members: &[Member],
    lists: &mut Lists,
    meter: &Meter<'_>,
) -> Result<bool> {
    let dummies = OneHot::new(exact)?;
    let points = dummies
        .as_ref()
        .map_or(exact, |dummies| dummies.points(exact));
    let shortfall = dummies.as_ref().map_or(0.0, |dummies| dummies.shortfall);
    let Some(whole) = Group::whole(points, members) else {
        return Ok(false);
    };
    let sweep = Sweep {
        points,
        exact,
        shortfall,
        k: lists.k(),
        meter,
    };
    let mut by_row = lists.by_row(&whole.members, points.x.nrows());
    let mut groups = whole.split(points);
    // Seen from afar the rows of a small group all but tie, so it is best ruled out by the others.
    order::by_key(&mut groups, |group| !order::float_key(group.ball.radius));
    let mutual = parallel::map(&groups, |group| {
        let rows = group.rows(|member| member.candidate && member.list.is_some());
        match points.columns() {
            ..=ORDERED_COLUMNS => cells::order(points, rows),
            _ => rows.collect(),
        }
    });
    let mut queries: Vec<Vec<Query<'_>>> = (groups.iter().zip(&mutual))
        .map(|(group, mutual)| {
            let rows = mutual
                .iter()
                .copied()
                .chain(group.rows(|member| !member.candidate));
            rows.filter_map(|row| Some((row, by_row[row as usize].take()?)))
                .collect()
        })
        .collect();

    let tasks = groups.iter().zip(&mutual).zip(&mut queries);
    let done = parallel::map(tasks, |((group, mutual), queries)| {
        let mut queries = queries.iter_mut().map(|(row, list)| (*row, &mut **list));
        let mutual = queries.by_ref().take(mutual.len()).collect();
        let passive: Vec<u32> = group.rows(|member| member.list.is_none()).collect();
        sweep.run(&group.ball, mutual, queries.collect(), &passive)
    });
    done.into_iter().collect::<Result<()>>()?;

    if groups.len() > 1 {
        // No query of a group has to look farther than this from the group's centre.
        let reaches: Vec<f64> = (groups.iter().zip(&queries))
            .map(|(group, queries)| {
                let limits = queries.iter().map(|(_, list)| lists::limit(list));
                group.ball.radius + points.rounding().widen(limits.fold(0.0, f64::max).sqrt())
            })
            .collect();
        for (host, group) in groups.iter().enumerate() {
            let mut near = Vec::new();
            let mut guests = 0;
            for (other, queries) in queries.iter_mut().enumerate().filter(|q| q.0 != host) {
                guests += queries.len();
                let apart = points.rough(&group.ball.center, &groups[other].ball.center);
                if group.ball.is_within(points, apart, reaches[other]) {
                    near.push(queries.as_mut_slice());
                }
            }
            visit(&sweep, group, near, guests)?;
        }
    }
    Ok(true)
}

/// Searches `host` for those of the `near` queries that can reach it, out of `guests` in all.
fn visit(
    sweep: &Sweep<'_>,
    host: &Group,
    near: Vec<&mut [Query<'_>]>,
    guests: usize,
) -> Result<()> {
    let points = sweep.points;
    let rounding = points.rounding();
    let candidates: Vec<u32> = host.rows(|member| member.candidate).collect();
    if candidates.is_empty() {
        return Ok(());
    }
    let mut shells: [(f64, Vec<Query<'_>>); SHELLS] =
        std::array::from_fn(|_| (host.ball.radius, Vec::new()));
    let mut skipped = guests as u64;
    let rows: Vec<u32> = near.iter().flat_map(|q| q.iter()).map(|q| q.0).collect();
    let distances = points.distances(&rows, &host.ball.center);
    for ((row, list), apart) in near.into_iter().flatten().zip(distances) {
        if (host.ball).is_within(points, apart, rounding.widen(lists::limit(list).sqrt())) {
            let ends = (1..SHELLS as i32).map(|shell| host.ball.radius * SHELL_RATIO.powi(shell));
            let (radius, visitors) = &mut shells[ends.filter(|&end| end < apart).count()];
            *radius = radius.max(rounding.widen(apart));
            visitors.push((*row, list));
            skipped -= 1;
        }
    }
    for (radius, visitors) in shells.into_iter().filter(|shell| !shell.1.is_empty()) {
        let center = host.ball.center.clone();
        sweep.run(&Ball { center, radius }, Vec::new(), visitors, &candidates)?;
    }
    sweep.meter.advance(skipped * candidates.len() as u64)
}
