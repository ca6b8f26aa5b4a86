//! What each panel shows.

use crate::cost::BinaryCosts;
use crate::metrics::{Ranking, Reliability};

pub(super) type Color = [u8; 3];
pub(super) type Point = (f64, f64);

/// From Okabe and Ito's palette, which stays distinct in the common kinds of colour blindness.
pub(super) const COLORS: [Color; 6] = [
    [0, 114, 178],
    [213, 94, 0],
    [0, 158, 115],
    [204, 121, 167],
    [230, 159, 0],
    [86, 180, 233],
];
const GREY: Color = [140, 140, 140];

/// One model's results.
pub(super) struct ModelCurves<'a> {
    pub(super) name: &'a str,
    pub(super) ranking: Ranking,
    pub(super) reliability: Reliability,
}

/// A chart whose axes start at 0.
pub(super) struct Panel {
    pub(super) title: String,
    pub(super) axes: [&'static str; 2],
    /// Where the axes end.
    pub(super) limits: Point,
    pub(super) lines: Vec<Series>,
}

pub(super) struct Series {
    pub(super) label: String,
    pub(super) color: Color,
    pub(super) points: Vec<Point>,
    pub(super) is_marked: bool,
}

/// The four panels of one or more models.
pub(super) fn all(models: &[ModelCurves<'_>], costs: BinaryCosts) -> [Panel; 4] {
    [
        roc(models),
        precision_recall(models),
        reliability(models),
        cost(models, costs),
    ]
}

/// Recall and alerts, from the points of an `Adaptive`'s history and any floor on recall.
pub(super) fn service(history: &[[f64; 6]], floor: Option<f64>) -> [Panel; 2] {
    let end = round_up(history.last().map_or(1.0, |now| now[0].max(1.0)));
    let line = |label: &str, color, points| Series {
        label: label.into(),
        color,
        points,
        is_marked: false,
    };
    // A share of the rows, both since the start and over the latest batches.
    let shares = |share: &dyn Fn([f64; 6]) -> f64| {
        let back = history.len().div_ceil(20);
        let since = |from: &dyn Fn(usize) -> Option<usize>| {
            let point = |(at, now): (usize, &[f64; 6])| {
                let then = from(at).map_or([0.0; 6], |at| history[at]);
                (
                    now[0],
                    share(std::array::from_fn(|cell| now[cell] - then[cell])),
                )
            };
            history
                .iter()
                .enumerate()
                .map(point)
                .filter(|point| (0.0..=1.0).contains(&point.1))
                .collect()
        };
        vec![
            line("lately", COLORS[5], since(&|at| at.checked_sub(back))),
            line("to date", COLORS[0], since(&|_| None)),
        ]
    };
    let mut recall = shares(&|[_, _, hits, _, misses, _]| hits / (hits + misses));
    recall.extend(floor.map(|floor| reference("floor", [(0.0, floor), (end, floor)])));
    let alerts = shares(&|[rows, flagged, ..]| flagged / rows);
    [
        Panel {
            title: "Recall".into(),
            axes: ["rows decided", "recall among the labelled"],
            limits: (end, 1.0),
            lines: recall,
        },
        Panel {
            title: "Alerts".into(),
            axes: ["rows decided", "share flagged"],
            limits: (end, round_up(largest(&alerts, |(_, y)| y).max(1e-4))),
            lines: alerts,
        },
    ]
}

fn roc(models: &[ModelCurves<'_>]) -> Panel {
    let mut lines = lines(models, |ModelCurves { ranking, .. }| {
        let figure = format!("AUC {:.3}", ranking.roc_auc());
        (figure, ranking.roc_curve().points().collect())
    });
    lines.push(reference("chance", [(0.0, 0.0), (1.0, 1.0)]));
    Panel {
        title: "ROC".into(),
        axes: ["false positive rate", "recall"],
        limits: (1.0, 1.0),
        lines,
    }
}

fn precision_recall(models: &[ModelCurves<'_>]) -> Panel {
    let mut lines = lines(models, |ModelCurves { ranking, .. }| {
        // A precision holds over the recall that its threshold adds, as in the average precision.
        // Straight lines between thresholds would overstate it.
        let (mut steps, mut before) = (Vec::new(), 0.0);
        for (recall, precision) in ranking.precision_recall_curve().points() {
            if recall > before {
                steps.extend([(before, precision), (recall, precision)]);
                before = recall;
            }
        }
        (format!("AP {}", figure(ranking.average_precision())), steps)
    });
    let share = models[0].ranking.prevalence();
    lines.push(reference("chance", [(0.0, share), (1.0, share)]));
    Panel {
        title: "Precision and recall".into(),
        axes: ["recall", "precision"],
        limits: (1.0, round_up(largest(&lines, |(_, y)| y))),
        lines,
    }
}

fn reliability(models: &[ModelCurves<'_>]) -> Panel {
    let mut lines = lines(models, |ModelCurves { reliability, .. }| {
        let error = figure(reliability.expected_calibration_error());
        (format!("ECE {error}"), reliability.points().collect())
    });
    lines.iter_mut().for_each(|line| line.is_marked = true);
    let end = round_up(largest(&lines, |(x, y)| x.max(y)));
    lines.push(reference("calibrated", [(0.0, 0.0), (end, end)]));
    Panel {
        title: "Reliability".into(),
        axes: ["predicted probability", "share that is positive"],
        limits: (end, end),
        lines,
    }
}

fn cost(models: &[ModelCurves<'_>], costs: BinaryCosts) -> Panel {
    let from_costs = costs.threshold();
    let mut highest_at_threshold = 0.0_f64;
    let mut lines = lines(models, |ModelCurves { ranking, .. }| {
        // A threshold flags the same rows as any above the next lower score.
        let (mut steps, mut at_threshold) = (Vec::<Point>::new(), 0.0);
        for (threshold, mean) in costs.cost_by_threshold(ranking) {
            at_threshold = if threshold >= from_costs {
                mean
            } else {
                at_threshold
            };
            let threshold = threshold.clamp(0.0, 1.0);
            steps.extend(steps.last().map(|&(_, above)| (threshold, above)));
            steps.push((threshold, mean));
        }
        steps.extend(steps.last().map(|&(_, of_all)| (0.0, of_all)));
        highest_at_threshold = highest_at_threshold.max(at_threshold);
        (figure(at_threshold), steps)
    });
    // With a rare class, flagging everything costs so much that it would flatten the rest.
    let share = models[0].ranking.prevalence();
    let (false_negative, false_positive) = (costs.false_negative(), costs.false_positive());
    let without_model = (share * false_negative).min((1.0 - share) * false_positive);
    let top = match (2.0 * without_model).max(1.1 * highest_at_threshold) {
        0.0 => round_up(largest(&lines, |(_, y)| y)),
        top => round_up(top),
    };
    let label = "threshold from the costs";
    lines.push(reference(label, [(from_costs, 0.0), (from_costs, top)]));
    let [false_negative, false_positive] = [false_negative, false_positive].map(figure);
    Panel {
        title: format!("Cost: false negative {false_negative}, false positive {false_positive}"),
        axes: ["threshold", "mean cost"],
        limits: (1.0, top),
        lines,
    }
}

/// A line for each model, from a figure for its legend and its points.
fn lines(
    models: &[ModelCurves<'_>],
    mut curve: impl FnMut(&ModelCurves<'_>) -> (String, Vec<Point>),
) -> Vec<Series> {
    let line = |(model, color): (&ModelCurves<'_>, Color)| {
        let (figure, points) = curve(model);
        // XML has no way to write most control characters, nor these two.
        let is_forbidden = |c: char| c.is_control() || matches!(c, '\u{FFFE}' | '\u{FFFF}');
        let name = model.name.replace(is_forbidden, " ");
        Series {
            label: format!("{name} ({figure})"),
            color,
            points,
            is_marked: false,
        }
    };
    models.iter().zip(COLORS).map(line).collect()
}

fn reference(label: &str, ends: [Point; 2]) -> Series {
    Series {
        label: label.into(),
        color: GREY,
        points: ends.into(),
        is_marked: false,
    }
}

fn largest(lines: &[Series], value: impl Fn(Point) -> f64) -> f64 {
    let points = lines.iter().flat_map(|line| &line.points);
    points.map(|&point| value(point)).fold(0.0, f64::max)
}

/// Rounds the end of an axis up, so that five ticks fall on round numbers.
fn round_up(value: f64) -> f64 {
    let value = value.max(1e-300);
    let unit = 10_f64.powi(value.log10().floor() as i32);
    let mut ends = [1.0, 1.5, 2.0, 2.5, 4.0, 5.0]
        .map(|end| end * unit)
        .into_iter();
    ends.find(|&end| end >= value).unwrap_or(10.0 * unit)
}

/// A number to three significant digits, without trailing zeros.
pub(super) fn figure(value: f64) -> String {
    let rounded: f64 = format!("{value:.2e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-4..1e5).contains(&rounded) {
        format!("{rounded}")
    } else {
        format!("{rounded:e}")
    }
}
