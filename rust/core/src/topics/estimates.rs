//! A solver's tables, read out as probabilities in `f64` with the topics in any order.

use ndarray::{ArrayViewMut2, Axis};

use super::table::{Layout, ROWS_PER_TASK, Table};
use crate::error::{Result, require};
use crate::parallel::Workers;

pub struct Estimates<'a> {
    documents: &'a Table,
    words: &'a Table,
}

impl<'a> Estimates<'a> {
    pub(super) fn new(documents: &'a Table, words: &'a Table) -> Self {
        Self { documents, words }
    }

    /// Writes P(z|d), with `alpha` added to the table.
    pub fn documents(
        &self,
        workers: Workers,
        order: &[usize],
        alpha: &[f64],
        out: ArrayViewMut2<f64>,
    ) -> Result<()> {
        require(alpha.len() == order.len(), "Each topic needs one prior.")?;
        write(workers, self.documents, order, out, |row, out| {
            for (out, &topic) in out.iter_mut().zip(order) {
                *out = f64::from(row[topic].max(0.0)) + alpha[topic];
            }
            let scale = out.iter().sum::<f64>().recip();
            out.iter_mut().for_each(|out| *out *= scale);
        })
    }

    /// Writes P(w|z), with one row a word and `eta` added to the table.
    pub fn words(
        &self,
        workers: Workers,
        order: &[usize],
        eta: f64,
        out: ArrayViewMut2<f64>,
    ) -> Result<()> {
        let smoothing = eta * self.words.n_rows() as f64;
        let totals = self.words.column_totals(workers)?;
        let scales: Vec<_> = totals
            .iter()
            .map(|total| (total + smoothing).recip())
            .collect();
        write(workers, self.words, order, out, |row, out| {
            for (out, &topic) in out.iter_mut().zip(order) {
                *out = (f64::from(row[topic].max(0.0)) + eta) * scales[topic];
            }
        })
    }
}

fn write(
    workers: Workers,
    table: &Table,
    order: &[usize],
    mut out: ArrayViewMut2<f64>,
    convert: impl Fn(&[f32], &mut [f64]) + Sync,
) -> Result<()> {
    let Layout {
        n_topics, width, ..
    } = table.layout;
    require(
        order.len() == n_topics && order.iter().all(|&topic| topic < n_topics),
        "The order must list every topic.",
    )?;
    require(
        out.dim() == (table.n_rows(), n_topics) && out.is_standard_layout(),
        "The output has the wrong shape.",
    )?;
    let outputs = out.axis_chunks_iter_mut(Axis(0), ROWS_PER_TASK);
    table.for_cells(workers).map(
        table.cells.chunks(ROWS_PER_TASK * width).zip(outputs),
        |(cells, out)| {
            let out = out.into_slice().expect("the layout was checked");
            for (row, out) in cells
                .chunks_exact(width)
                .zip(out.chunks_exact_mut(n_topics))
            {
                convert(row, out);
            }
        },
    )?;
    Ok(())
}
