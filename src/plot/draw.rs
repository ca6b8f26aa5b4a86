//! Turns panels into SVG. The only file that knows plotters.
//!
//! Every chart runs from 0 to 1 both ways, and only its labels know the panel's limits.

use plotters::coord::Shift;
use plotters::prelude::*;

use super::panels::{Line, Panel, Point, figure};
use crate::{Error, Result};

const FONT: &str = "sans-serif";
/// About the pixels along an axis.
const RESOLUTION: f64 = 400.0;

type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

pub(super) fn page(panels: &[Panel; 4]) -> Result<String> {
    let mut svg = String::new();
    draw_page(panels, &mut svg).map_err(|error| Error::custom(error.to_string()))?;
    Ok(svg)
}

fn draw_page(panels: &[Panel; 4], svg: &mut String) -> Drawn {
    let page = SVGBackend::with_string(svg, (960, 800)).into_drawing_area();
    page.fill(&WHITE)?;
    for (panel, area) in panels.iter().zip(page.split_evenly((2, 2))) {
        draw_panel(panel, &area)?;
    }
    page.present()
}

fn draw_panel(panel: &Panel, area: &DrawingArea<SVGBackend<'_>, Shift>) -> Drawn {
    let mut chart = ChartBuilder::on(area)
        .caption(&panel.title, (FONT, 20))
        .margin(16)
        .x_label_area_size(42)
        .y_label_area_size(64)
        .build_cartesian_2d(0.0..1.0, 0.0..1.0)?;
    chart
        .configure_mesh()
        .x_desc(panel.axes[0])
        .y_desc(panel.axes[1])
        .x_labels(6)
        .y_labels(6)
        .x_label_formatter(&|x| figure(x * panel.limits.0))
        .y_label_formatter(&|y| figure(y * panel.limits.1))
        .max_light_lines(0)
        .bold_line_style(BLACK.mix(0.08))
        .label_style((FONT, 16))
        .draw()?;

    let runs = |line| visible_runs(line, panel.limits);
    let traces: Vec<Vec<Vec<Point>>> = panel.lines.iter().map(runs).collect();
    for (at, (line, runs)) in panel.lines.iter().zip(&traces).enumerate() {
        let [red, green, blue] = line.color;
        let style = RGBColor(red, green, blue).filled().stroke_width(2);
        // A line is wider if later ones would hide it, as after a correction that keeps the order.
        let covers = traces[at + 1..].iter().filter(|&later| later == runs);
        let drawn = style.stroke_width(2 + 3 * covers.count() as u32);
        let dots = if line.is_marked { 3 } else { 0 };
        let series = |run: &Vec<Point>| LineSeries::new(run.clone(), drawn).point_size(dots);
        chart
            .draw_series(runs.iter().flat_map(series))?
            .label(&line.label)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 18, y)], style));
    }
    chart
        .configure_series_labels()
        .position(emptiest_corner(&traces))
        .label_font((FONT, 16))
        .background_style(WHITE.mix(0.85))
        .draw()
}

/// The parts of a line below the top of the chart, with at most one point to a pixel.
///
/// Only lines of steps leave the chart, so they leave and return straight up and down.
fn visible_runs(line: &Line, (right, top): Point) -> Vec<Vec<Point>> {
    let snap = |value: f64| (value * RESOLUTION).round() / RESOLUTION;
    let snapped = |&(x, y): &Point| (snap(x / right), snap(y / top));
    let mut points: Vec<Point> = line.points.iter().map(snapped).collect();
    // Of the points in one column of pixels, the first, lowest, highest and last draw it all.
    points = (points.chunk_by(|a, b| a.0 == b.0))
        .flat_map(|column| {
            let heights = column.iter().map(|&(_, y)| y);
            let (x, low) = (column[0].0, heights.clone().fold(f64::INFINITY, f64::min));
            let high = heights.fold(0.0, f64::max);
            let (first, last) = (column[0], column[column.len() - 1]);
            let [near, far] = if first.1 <= last.1 {
                [low, high]
            } else {
                [high, low]
            };
            [first, (x, near), (x, far), last]
        })
        .collect();
    points.dedup();
    let runs = points.chunk_by(|a, b| a.1 <= 1.0 || b.1 <= 1.0);
    let runs = runs.filter(|run| run.iter().any(|&(_, y)| y <= 1.0));
    let clipped = |run: &[Point]| run.iter().map(|&(x, y)| (x, y.min(1.0))).collect();
    runs.map(clipped).collect()
}

/// The corner in which a legend hides the fewest points.
fn emptiest_corner(traces: &[Vec<Vec<Point>>]) -> SeriesLabelPosition {
    use SeriesLabelPosition::{LowerLeft, LowerRight, UpperLeft, UpperRight};
    let hidden = |(x0, y0): Point| {
        let points = traces.iter().flatten().flatten();
        let is_hidden = |&&(x, y): &&Point| (x - x0).abs() < 0.6 && (y - y0).abs() < 0.3;
        points.filter(is_hidden).count()
    };
    let corners = [
        ((1.0, 1.0), UpperRight),
        ((0.0, 1.0), UpperLeft),
        ((1.0, 0.0), LowerRight),
        ((0.0, 0.0), LowerLeft),
    ];
    let emptiest = corners.into_iter().min_by_key(|&(at, _)| hidden(at));
    emptiest.map_or(UpperRight, |(_, corner)| corner)
}
