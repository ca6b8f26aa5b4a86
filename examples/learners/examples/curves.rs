//! Draws ROC, precision-recall, reliability and cost curves for held-out wines into one SVG.
//!
//! Run with `cargo run --release --example curves [PATH]`. The default is `target/curves.svg`.

mod wine;

use std::ops::Range;
use std::path::PathBuf;

use counterweight::cost::{BinaryCosts, FalseNegative, FalsePositive};
use counterweight::metrics::{Binning, Ranking, Reliability};
use counterweight::resampling::{Resample, Smote};
use plotters::coord::Shift;
use plotters::prelude::*;
use wine::{GOOD, Model, Result, Wines};

// Blue and vermilion stay distinct in the common kinds of colour blindness.
const CORRECTED: RGBColor = RGBColor(0, 114, 178);
const DISTORTED: RGBColor = RGBColor(213, 94, 0);
const REFERENCE: RGBColor = RGBColor(140, 140, 140);
const FONT: &str = "sans-serif";

fn main() -> Result<()> {
    let argument = std::env::args_os().nth(1);
    let path = argument.map_or_else(|| "target/curves.svg".into(), PathBuf::from);

    let (train, test) = Wines::load().split_and_scale(0.4, 42)?;
    let balanced = Smote::new().resample(&train.x, &train.y, 42)?;
    let distorted = Model::fit(balanced.x(), balanced.y())?.probabilities(&test.x);
    let corrected = balanced.correction().apply_binary(&distorted, &GOOD)?;

    let before = Ranking::new(&test.y, &distorted, &GOOD)?;
    let after = Ranking::new(&test.y, &corrected, &GOOD)?;
    let reliability = |p| Reliability::new(&test.y, p, &GOOD, Binning::Quantile(8));
    let panels = [
        roc(&after),
        precision_recall(&after),
        calibration(&reliability(&distorted)?, &reliability(&corrected)?),
        cost(&before, &after)?,
    ];

    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder)?;
    }
    let page = SVGBackend::new(&path, (960, 800)).into_drawing_area();
    page.fill(&WHITE)?;
    let title = format!(
        "Logistic regression after SMOTE, on {} held-out wines",
        test.y.len()
    );
    let areas = page
        .margin(12, 0, 0, 0)
        .titled(&title, (FONT, 26))?
        .split_evenly((2, 2));
    for (panel, area) in panels.into_iter().zip(&areas) {
        panel.draw(area)?;
    }
    page.present()?;
    println!("Wrote {}", path.display());
    Ok(())
}

/// The correction keeps the order of the rows, so one ROC curve serves for before and after.
fn roc(ranking: &Ranking) -> Panel {
    let label = format!("model (AUC {:.3})", ranking.roc_auc());
    Panel::new("ROC", "false positive rate", "recall")
        .legend(SeriesLabelPosition::LowerRight)
        .line(label, CORRECTED, ranking.roc_curve().points())
        .line("chance", REFERENCE, [(0.0, 0.0), (1.0, 1.0)])
}

fn precision_recall(ranking: &Ranking) -> Panel {
    let label = format!(
        "model (average precision {:.3})",
        ranking.average_precision()
    );
    let share = ranking.prevalence();
    Panel::new("Precision and recall", "recall", "precision")
        .line(label, CORRECTED, ranking.precision_recall_curve().points())
        .line("chance", REFERENCE, [(0.0, share), (1.0, share)])
}

fn calibration(before: &Reliability, after: &Reliability) -> Panel {
    let label =
        |name, bins: &Reliability| format!("{name} (ECE {:.3})", bins.expected_calibration_error());
    Panel::new(
        "Reliability",
        "predicted probability",
        "share of good wines",
    )
    .legend(SeriesLabelPosition::UpperLeft)
    .marked_line(label("uncorrected", before), DISTORTED, before.points())
    .marked_line(label("corrected", after), CORRECTED, after.points())
    .line("calibrated", REFERENCE, [(0.0, 0.0), (1.0, 1.0)])
}

fn cost(before: &Ranking, after: &Ranking) -> Result<Panel> {
    let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(4.0))?;
    // The first threshold is infinite and flags nothing, as 1 does here.
    let curve = |ranking| {
        let points = costs.cost_by_threshold(ranking);
        points.map(|(threshold, mean)| (threshold.min(1.0), mean))
    };
    let (threshold, label) = (costs.threshold(), "threshold from the costs");
    Ok(Panel::new(
        "Cost, at 4 a miss and 1 a false alarm",
        "threshold",
        "mean cost",
    )
    .line("uncorrected", DISTORTED, curve(before))
    .line("corrected", CORRECTED, curve(after))
    .line(label, REFERENCE, [(threshold, 0.0), (threshold, 1.0)]))
}

/// A chart whose axes both run from 0 to 1.
struct Panel {
    title: &'static str,
    axes: [&'static str; 2],
    legend: SeriesLabelPosition,
    lines: Vec<Line>,
}

struct Line {
    label: String,
    color: RGBColor,
    points: Vec<(f64, f64)>,
    is_marked: bool,
}

impl Panel {
    const UNIT: Range<f64> = 0.0..1.0;

    fn new(title: &'static str, x: &'static str, y: &'static str) -> Self {
        Self {
            title,
            axes: [x, y],
            legend: SeriesLabelPosition::UpperRight,
            lines: Vec::new(),
        }
    }

    fn legend(self, legend: SeriesLabelPosition) -> Self {
        Self { legend, ..self }
    }

    fn line(
        mut self,
        label: impl Into<String>,
        color: RGBColor,
        points: impl IntoIterator<Item = (f64, f64)>,
    ) -> Self {
        self.lines.push(Line {
            label: label.into(),
            color,
            points: points.into_iter().collect(),
            is_marked: false,
        });
        self
    }

    fn marked_line(
        self,
        label: String,
        color: RGBColor,
        points: impl IntoIterator<Item = (f64, f64)>,
    ) -> Self {
        let at = self.lines.len();
        let mut panel = self.line(label, color, points);
        panel.lines[at].is_marked = true;
        panel
    }

    fn draw(self, area: &DrawingArea<SVGBackend<'_>, Shift>) -> Result<()> {
        let mut chart = ChartBuilder::on(area)
            .caption(self.title, (FONT, 20))
            .margin(16)
            .x_label_area_size(42)
            .y_label_area_size(52)
            .build_cartesian_2d(Self::UNIT, Self::UNIT)?;
        chart
            .configure_mesh()
            .x_desc(self.axes[0])
            .y_desc(self.axes[1])
            .x_labels(6)
            .y_labels(6)
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.08))
            .label_style((FONT, 16))
            .draw()?;
        for line in self.lines {
            let style = line.color.filled().stroke_width(2);
            let dots = if line.is_marked { 3 } else { 0 };
            chart
                .draw_series(LineSeries::new(line.points, style).point_size(dots))?
                .label(line.label)
                .legend(move |(x, y)| PathElement::new([(x, y), (x + 18, y)], style));
        }
        chart
            .configure_series_labels()
            .position(self.legend)
            .label_font((FONT, 16))
            .background_style(WHITE.mix(0.85))
            .draw()?;
        Ok(())
    }
}
