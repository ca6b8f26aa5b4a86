//! Finds clusters that are tiny beside their distance from the centre. Only speed depends on the
//! outcome.

use crate::base::parallel;
use crate::neighbors::lists::Member;
use crate::neighbors::points::{self, Points};

/// The most rows that are compared with one another to find clusters.
const SAMPLE: usize = 128;
/// A smaller cluster costs less to measure exactly than to search apart.
const SMALLEST: usize = 64;
/// Within this share of a ball's radius, rows are too small for `f32` even around the centre.
const FINEST: f64 = 1e-20;
const MAX_DEPTH: usize = 24;
/// Within this radius no squared distance between rows, or to a centre, overflows.
const MAX_RADIUS: f64 = 1e153;
/// With more columns, rounding could take up much of a quantised row's range.
const MAX_COLUMNS: usize = 1 << 26;

/// A centre, and a radius that no row's true distance from it exceeds.
#[derive(Debug)]
pub(super) struct Ball {
    pub(super) center: Vec<f64>,
    pub(super) radius: f64,
}

impl Ball {
    /// Whether a row in the ball may be within `reach` of a point whose computed distance from the
    /// centre is `apart`.
    pub(super) fn is_within(&self, points: Points<'_>, apart: f64, reach: f64) -> bool {
        apart <= points.rounding().widen(self.radius + reach)
    }
}

#[derive(Debug)]
pub(super) struct Group {
    pub(super) members: Vec<Member>,
    pub(super) ball: Ball,
}

impl Group {
    /// All members as one group, unless they cannot be quantised.
    pub(super) fn whole(points: Points<'_>, members: &[Member]) -> Option<Self> {
        Some(Self::new(points, members.to_vec()))
            .filter(|all| all.ball.radius < MAX_RADIUS && points.columns() <= MAX_COLUMNS)
    }

    fn new(points: Points<'_>, members: Vec<Member>) -> Self {
        let center = points.median(&sample(&members, (members.len() / 8).clamp(7, 63)));
        let distances = points.distances(&rows(&members), &center);
        let radius = (points.rounding()).widen(distances.into_iter().fold(0.0, f64::max));
        Self {
            members,
            ball: Ball { center, radius },
        }
    }

    pub(super) fn rows(&self, part: fn(&Member) -> bool) -> impl Iterator<Item = u32> {
        self.members.iter().filter(move |m| part(m)).map(|m| m.row)
    }

    /// Groups in which no large share of the rows is crowded.
    pub(super) fn split(self, points: Points<'_>) -> Vec<Self> {
        self.split_below(points, 0)
    }

    fn split_below(self, points: Points<'_>, depth: usize) -> Vec<Self> {
        if depth == MAX_DEPTH || self.members.len() < 2 * SMALLEST {
            return vec![self];
        }
        let pivots = self.pivots(points);
        if pivots.is_empty() {
            return vec![self];
        }
        let mut rest = self.members.clone();
        let mut parts = Vec::new();
        for (pivot, radius) in pivots {
            let mut distances = points.distances(&rows(&rest), pivot).into_iter();
            let near = |_: &mut Member| distances.next().is_some_and(|apart| apart <= radius);
            parts.push(rest.extract_if(.., near).collect::<Vec<_>>());
        }
        parts.push(rest);
        parts.retain(|part| !part.is_empty());
        if parts.len() == 1 {
            return vec![self];
        }
        let groups = parallel::map(parts, |part| {
            Self::new(points, part).split_below(points, depth + 1)
        });
        groups.into_iter().flatten().collect()
    }

    /// Sampled rows that others crowd around, each with a radius that takes in most of its crowd.
    fn pivots<'a>(&self, points: Points<'a>) -> Vec<(&'a [f64], f64)> {
        let len = self.members.len();
        let mut waiting = sample(&self.members, SAMPLE.min(len / 8));
        let least = (SMALLEST * waiting.len()).div_ceil(len).max(2);
        // With more columns the bounds get wider and distances differ less, so crowds start wider.
        let resolution = ((points.columns() as f64).sqrt() / 100.0).clamp(1.0 / 16.0, 0.25);
        let mut pivots = Vec::new();
        while let Some(pivot) = waiting.pop() {
            let distances = points.distances(&waiting, points.row(pivot));
            let from_center = points.approximate(points.row(pivot), &self.ball.center);
            let crowded = (resolution * from_center).max(FINEST * self.ball.radius);
            let mut crowd = distances.clone();
            crowd.retain(|&apart| apart < crowded);
            if crowd.len() >= least {
                // The median halves a crowd that spreads over many scales, which bounds the depth.
                let middle = crowd.len() / 2;
                let radius = 2.0 * *crowd.select_nth_unstable_by(middle, f64::total_cmp).1;
                let left = waiting
                    .into_iter()
                    .zip(distances)
                    .filter(|row| row.1 > radius);
                waiting = left.map(|(row, _)| row).collect();
                pivots.push((points.row(pivot), radius));
            }
        }
        pivots
    }
}

fn rows(members: &[Member]) -> Vec<u32> {
    members.iter().map(|member| member.row).collect()
}

fn sample(members: &[Member], count: usize) -> Vec<u32> {
    points::sample(members, count)
        .map(|member| member.row)
        .collect()
}
