//! The inverse of a small positive-definite matrix, through its Cholesky factor.

/// The lower-triangular W for which WᵀW is the inverse of a matrix.
pub(super) struct Whitener {
    rows: Vec<f64>,
    size: usize,
}

impl Whitener {
    /// Reads the lower triangle of `matrix`. None unless that is positive definite.
    pub fn new(size: usize, matrix: impl Fn(usize, usize) -> f64) -> Option<Self> {
        let (mut factor, mut rows) = (vec![0.0; size * size], vec![0.0; size * size]);
        for i in 0..size {
            for j in 0..=i {
                let known: f64 = (0..j)
                    .map(|k| factor[i * size + k] * factor[j * size + k])
                    .sum();
                let rest = matrix(i, j) - known;
                factor[i * size + j] = if i == j {
                    rest.sqrt()
                } else {
                    rest / factor[j * size + j]
                };
            }
            let pivot = Some(factor[i * size + i]).filter(|pivot| pivot.is_normal())?;
            rows[i * size + i] = pivot.recip();
            for j in 0..i {
                let known: f64 = (j..i)
                    .map(|k| factor[i * size + k] * rows[k * size + j])
                    .sum();
                rows[i * size + j] = -known / pivot;
            }
        }
        Some(Self { rows, size })
    }

    /// Row `i`, up to the diagonal.
    #[inline(always)]
    pub fn row(&self, i: usize) -> &[f64] {
        &self.rows[i * self.size..][..=i]
    }

    /// ln det W, which is minus half that of the matrix.
    pub fn log_determinant(&self) -> f64 {
        (0..self.size).map(|i| self.row(i)[i].ln()).sum()
    }

    pub fn inverse(&self) -> Vec<f64> {
        let entry = |(i, j): (usize, usize)| {
            (i.max(j)..self.size)
                .map(|k| self.row(k)[i] * self.row(k)[j])
                .sum()
        };
        (0..self.size * self.size)
            .map(|index| entry((index / self.size, index % self.size)))
            .collect()
    }
}
