//! The table of figures, whose rows are written as they come.

use std::io::{self, Write};

use crate::judge::Figures;

const MEAN: &str = "mean";
const RATIO: &str = "ours / plain";
const METHOD_WIDTH: usize = "method".len();
const COLUMN_WIDTH: usize = 12;

/// One model's.
pub struct Comparison {
    pub ours: Figures,
    pub plain: Figures,
}

struct Column {
    /// Two lines of its name, and its unit.
    heading: [&'static str; 3],
    decimals: usize,
    value: fn(&Figures) -> Option<f64>,
}

const COLUMNS: [Column; 9] = [
    Column {
        heading: ["holes", "outside", "per million"],
        decimals: 0,
        value: |figures| figures.holes_outside,
    },
    Column {
        heading: ["holes", "inside", "per million"],
        decimals: 0,
        value: |figures| figures.holes_inside,
    },
    Column {
        heading: ["light", "error", "RMS of 1"],
        decimals: 3,
        value: |figures| figures.light_error,
    },
    Column {
        heading: ["near", "level", "triangles"],
        decimals: 0,
        value: |figures| Some(figures.near_triangles as f64),
    },
    Column {
        heading: ["far", "level", "triangles"],
        decimals: 0,
        value: |figures| Some(figures.far_triangles as f64),
    },
    Column {
        heading: ["far", "error", "RMS of 255"],
        decimals: 2,
        value: |figures| Some(figures.far_change.error),
    },
    Column {
        heading: ["far", "wrong", "% of pixels"],
        decimals: 2,
        value: |figures| Some(figures.far_change.wrong_percent),
    },
    Column {
        heading: ["", "download", "bytes"],
        decimals: 0,
        value: |figures| Some(figures.download_bytes as f64),
    },
    Column {
        heading: ["", "CPU", "seconds"],
        decimals: 3,
        value: |figures| Some(figures.cpu_seconds),
    },
];

pub struct Report<'a> {
    out: &'a mut dyn Write,
    name_width: usize,
    models: Vec<Comparison>,
}

impl<'a> Report<'a> {
    /// Writes the heading. `longest_name` is in characters.
    pub fn start(out: &'a mut dyn Write, longest_name: usize) -> io::Result<Self> {
        let mut report = Self {
            out,
            name_width: longest_name.max(RATIO.len()),
            models: Vec::new(),
        };
        for (line, [name, method]) in [["", ""], ["", ""], ["model", "method"]].iter().enumerate() {
            report.write_row(name, method, |column| column.heading[line].into())?;
        }
        Ok(report)
    }

    pub fn add(&mut self, name: &str, model: Comparison) -> io::Result<()> {
        for (method, figures) in [("ours", &model.ours), ("plain", &model.plain)] {
            let cell = |column: &Column| number((column.value)(figures), column.decimals);
            self.write_row(name, method, cell)?;
        }
        self.models.push(model);
        Ok(())
    }

    /// Writes the means.
    pub fn finish(mut self) -> io::Result<()> {
        let models = std::mem::take(&mut self.models);
        writeln!(self.out)?;
        let ours: Vec<&Figures> = models.iter().map(|model| &model.ours).collect();
        let plain: Vec<&Figures> = models.iter().map(|model| &model.plain).collect();
        for (method, all) in [("ours", ours), ("plain", plain)] {
            self.write_row(MEAN, method, |column| {
                let values = all.iter().copied().filter_map(column.value);
                number(mean(values), column.decimals)
            })?;
        }
        self.write_row(RATIO, "", |column| number(column.mean_ratio(&models), 2))
    }

    fn write_row(
        &mut self,
        name: &str,
        method: &str,
        cell: impl Fn(&Column) -> String,
    ) -> io::Result<()> {
        let name_width = self.name_width;
        write!(self.out, "{name:name_width$}  {method:METHOD_WIDTH$}")?;
        for column in &COLUMNS {
            write!(self.out, " {:>COLUMN_WIDTH$}", cell(column))?;
        }
        writeln!(self.out)
    }
}

impl Column {
    /// The geometric mean, so that a large model counts as much as a small one. A model for which
    /// either figure is zero has no ratio that it could take.
    fn mean_ratio(&self, models: &[Comparison]) -> Option<f64> {
        let logarithm_of = |model: &Comparison| {
            let ratio = (self.value)(&model.ours)? / (self.value)(&model.plain)?;
            ratio.is_normal().then(|| libm::log(ratio))
        };
        mean(models.iter().filter_map(logarithm_of)).map(libm::exp)
    }
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let values: Vec<f64> = values.collect();
    if values.is_empty() {
        return None;
    }
    Some(values.iter().sum::<f64>() / values.len() as f64)
}

fn number(value: Option<f64>, decimals: usize) -> String {
    match value {
        Some(value) => format!("{value:.decimals$}"),
        None => "-".into(),
    }
}
