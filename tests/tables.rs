//! Printed tables keep their shape, whatever the names in them.

use std::fmt;

use counterweight::prevalence::ClassCounts;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// A label that is printed as it is, as the name of a candidate is.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Raw(String);

impl fmt::Debug for Raw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The heading, and a line for each name in sorted order.
fn lines(names: impl IntoIterator<Item = String>) -> Vec<String> {
    let counts = ClassCounts::new(names.into_iter().map(|name| (Raw(name), 1))).unwrap();
    let table = counts.to_string();
    let lines = table.lines().take(1 + counts.classes().len());
    lines.map(String::from).collect()
}

#[test]
fn control_characters_are_escaped() {
    let names = [
        "a\nb",
        "b\r\t",
        "c\u{1b}[2J",
        "d\u{2028}\u{202e}",
        r#"e"\'"#,
    ];
    let shown = [
        r"a\nb",
        r"b\r\t",
        r"c\u{1b}[2J",
        r"d\u{2028}\u{202e}",
        r#"e"\'"#,
    ];
    let lines = lines(names.map(String::from));
    for (line, shown) in lines[1..].iter().zip(shown) {
        assert_eq!(line.split(' ').next(), Some(shown));
        assert_eq!(line.len(), lines[0].len());
    }
}

#[test]
fn wide_and_combining_characters_line_up() {
    let hangul = "\u{1112}\u{1161}\u{11ab}";
    let names = [
        "不正利用",
        "정상",
        "ｏｋ",
        "🚨",
        "cafe\u{301}",
        "น้ำ",
        hangul,
    ];
    let lines = lines(names.map(String::from));
    for name in names {
        let line = lines.iter().find(|line| line.starts_with(name)).unwrap();
        assert_eq!(line.width(), lines[0].len(), "{line}");
    }
}

/// The two differ on a few dozen characters, such as fillers, on which terminals differ too.
#[test]
fn widths_agree_with_the_unicode_width_crate() {
    let assigned = ('\u{a0}'..'\u{20100}').filter(|c| format!("a{c}").escape_debug().count() == 2);
    let lines = lines(assigned.map(|c| format!("a{c}")));
    let width = |line: &str| line.chars().map(|c| c.width().unwrap()).sum::<usize>();
    let differing: Vec<_> = (lines.iter().filter(|line| width(line) != lines[0].len())).collect();
    assert!(lines.len() > 80_000);
    assert!(differing.len() < 40, "{differing:?}");
}
