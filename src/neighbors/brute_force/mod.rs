//! Compares all pairs in 16-bit integers, and measures exactly only those that may be nearest.
//!
//! | Term | Meaning | File |
//! |---|---|---|
//! | lower and upper bound | on half the squared distance of two rows, from their 16-bit form | `quantized` |
//! | cutoff | the largest lower bound at which a row may still be among a query's nearest | `quantized` |
//! | panel | 32 quantised rows, stored as *strips* of one `i32` for each row | `quantized` |
//! | block | up to 8 panels, the unit of work | `quantized` |
//! | batch | 8 rows that are compared with a block at a time | `kernel` |
//! | shortlist | the rows that passed a query's cutoff, and are not measured yet | `shortlist` |
//! | sweep | the comparison of all blocks that were quantised around one centre | `sweep` |
//! | group | rows with a centre of their own, and a *ball* around it that holds them | `groups` |
//! | visitor | a query of one group, in the sweep of another group, its *host* | here |
//!
//! A row that passes a query's cutoff joins its shortlist. When the shortlist is full, the cutoff
//! narrows to its k-th upper bound. What is left at the end is measured by the exact distance.
//!
//! Sixteen bits cannot tell apart the rows of a cluster that is tiny beside its distance from the
//! centre, so such clusters become groups. Each group is swept by itself, and then with the visitors
//! that can reach it.

mod groups;
mod kernel;
mod quantized;
mod shortlist;
mod sweep;

use super::lists::{self, Lists, Member, Query};
use super::locality;
use super::one_hot::OneHot;
use super::points::Points;
use crate::Result;
use crate::base::order;
use crate::base::parallel;
use crate::base::progress::Meter;
use groups::{Ball, Group};
use sweep::Sweep;

/// Up to this many columns, blocks of near rows narrow the cutoffs early enough to repay the sorting.
const ORDERED_COLUMNS: usize = 16;

/// Fills the lists. Returns `false`, and does nothing, if the rows cannot be quantised.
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
    // From far away the rows of a small group nearly tie. Visiting the large groups first often
    // rules the small ones out.
    order::by_key(&mut groups, |group| !order::float_key(group.ball.radius));
    let mutual = parallel::map(&groups, |group| {
        let rows = group.rows(|member| member.candidate && member.list.is_some());
        match points.columns() {
            ..=ORDERED_COLUMNS => locality::order(points, rows),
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
            let mut outsiders = 0;
            for (other, queries) in queries.iter_mut().enumerate().filter(|q| q.0 != host) {
                outsiders += queries.len();
                let apart = points.approximate(&group.ball.center, &groups[other].ball.center);
                if group.ball.is_within(points, apart, reaches[other]) {
                    near.push(queries.as_mut_slice());
                }
            }
            visit(&sweep, group, near, outsiders)?;
        }
    }
    Ok(true)
}

/// Searches `host` for those of the `near` queries that can reach it, out of `outsiders` in all.
fn visit(
    sweep: &Sweep<'_>,
    host: &Group,
    near: Vec<&mut [Query<'_>]>,
    outsiders: usize,
) -> Result<()> {
    let points = sweep.points;
    let rounding = points.rounding();
    let candidates: Vec<u32> = host.rows(|member| member.candidate).collect();
    if candidates.is_empty() {
        return Ok(());
    }
    let (mut radius, mut visitors) = (host.ball.radius, Vec::new());
    let mut skipped = outsiders as u64;
    let rows: Vec<u32> = near.iter().flat_map(|q| q.iter()).map(|q| q.0).collect();
    let distances = points.distances(&rows, &host.ball.center);
    for ((row, list), apart) in near.into_iter().flatten().zip(distances) {
        if (host.ball).is_within(points, apart, rounding.widen(lists::limit(list).sqrt())) {
            radius = radius.max(rounding.widen(apart));
            visitors.push((*row, &mut **list));
            skipped -= 1;
        }
    }
    let center = host.ball.center.clone();
    sweep.run(&Ball { center, radius }, Vec::new(), visitors, &candidates)?;
    sweep.meter.advance(skipped * candidates.len() as u64)
}
