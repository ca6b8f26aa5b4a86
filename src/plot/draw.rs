//! Turns panels into SVG. The only file that knows plotters.
//!
//! Every chart runs from 0 to 1 both ways, and only its labels know the panel's limits.
//!
//! Titles and legends are laid out here, because plotters must never measure text: it does so with
//! a font that another crate's features choose, or on wasm by asking a browser window.

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::panels::{Panel, Point, Series, figure};
use crate::base::table;
use crate::{Error, Result};

const FONT: &str = "sans-serif";
/// About the pixels along an axis.
const RESOLUTION: f64 = 400.0;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

/// Two panels to a row.
pub(super) fn page(panels: &[Panel]) -> Result<String> {
    let mut svg = String::new();
    draw_page(panels, &mut svg).map_err(|error| Error::custom(error.to_string()))?;
    Ok(svg)
}

fn draw_page(panels: &[Panel], svg: &mut String) -> Drawn {
    let page = SVGBackend::with_string(svg, (960, 200 * panels.len() as u32)).into_drawing_area();
    page.fill(&WHITE)?;
    for (panel, area) in panels.iter().zip(page.split_evenly((panels.len() / 2, 2))) {
        draw_panel(panel, &area)?;
    }
    page.present()
}

fn draw_panel(panel: &Panel, area: &Area<'_>) -> Drawn {
    let centered = TextStyle::from((FONT, 20)).pos(Pos::new(HPos::Center, VPos::Top));
    let middle = area.dim_in_pixel().0 as i32 / 2;
    area.draw_text(&panel.title, &centered, (middle, 21))?;
    let mut chart = ChartBuilder::on(area)
        .margin(16)
        .margin_top(42)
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
        // A line is wider if later ones would hide it, as after a correction that keeps the order.
        let covers = traces[at + 1..].iter().filter(|&later| later == runs);
        let drawn = pen(line).stroke_width(2 + 3 * covers.count() as u32);
        let dots = if line.is_marked { 3 } else { 0 };
        let series = |run: &Vec<Point>| LineSeries::new(run.clone(), drawn).point_size(dots);
        chart.draw_series(runs.iter().flat_map(series))?;
    }
    let inside = chart.plotting_area().strip_coord_spec();
    draw_legend(&panel.lines, emptiest_corner(&traces), &inside)
}

fn pen(line: &Series) -> ShapeStyle {
    let [red, green, blue] = line.color;
    RGBColor(red, green, blue).filled().stroke_width(2)
}

fn draw_legend(lines: &[Series], corner: Point, area: &Area<'_>) -> Drawn {
    // In pixels: around the box, inside it, before a label, for a line, and about one letter.
    let (margin, padding, indent, leading, letter) = (5, 10, 30, 20, 7);
    let (across, down) = area.dim_in_pixel();
    let (across, down) = (across as i32 - 2 * margin, down as i32 - 2 * margin);
    let letters = lines.iter().map(|line| table::width(&line.label)).max();
    let letters = letters.unwrap_or(0).min(across as usize) as i32;
    let width = (2 * padding + indent + letter * letters).min(across);
    let height = padding + leading * lines.len() as i32;
    let left = margin + corner.0 as i32 * (across - width);
    let top = margin + (1 - corner.1 as i32) * (down - height);

    let ends = [(left, top), (left + width, top + height)];
    area.draw(&Rectangle::new(ends, WHITE.mix(0.85).filled()))?;
    let font = TextStyle::from((FONT, 16)).pos(Pos::new(HPos::Left, VPos::Center));
    for (at, line) in (0..).zip(lines) {
        let (x, y) = (left + padding, top + (padding + leading) / 2 + leading * at);
        area.draw(&PathElement::new([(x, y), (x + 18, y)], pen(line)))?;
        area.draw_text(&line.label, &font, (x + indent, y))?;
    }
    Ok(())
}

/// The parts of a line below the top of the chart, with at most one point to a pixel.
///
/// Only lines of steps leave the chart, so they leave and return straight up and down.
fn visible_runs(line: &Series, (right, top): Point) -> Vec<Vec<Point>> {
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
fn emptiest_corner(traces: &[Vec<Vec<Point>>]) -> Point {
    let hidden = |(x0, y0): Point| {
        let points = traces.iter().flatten().flatten();
        let is_hidden = |&&(x, y): &&Point| (x - x0).abs() < 0.6 && (y - y0).abs() < 0.3;
        points.filter(is_hidden).count()
    };
    let corners = [(1.0, 1.0), (0.0, 1.0), (1.0, 0.0), (0.0, 0.0)];
    let emptiest = corners.into_iter().min_by_key(|&corner| hidden(corner));
    emptiest.unwrap_or(corners[0])
}
