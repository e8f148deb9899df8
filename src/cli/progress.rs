//! Shows on a terminal that long work is going on. Quick work shows nothing.

use std::io::IsTerminal;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::os::terminal;

const SHOWN_AFTER: Duration = Duration::from_millis(400);

pub struct Progress {
    bar: ProgressBar,
    painter: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Progress {
    pub fn new(doing: &'static str) -> Self {
        let bar = ProgressBar::hidden().with_message(doing);
        let painter = std::io::stderr().is_terminal().then(|| {
            let ((stop, stopped), bar) = (mpsc::channel(), bar.clone());
            let paint = move || {
                let mut pause = SHOWN_AFTER;
                while stopped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                    let template = if bar.length().is_some() {
                        "{spinner} {msg} {bar:30} {pos}/{len}"
                    } else {
                        "{spinner} {msg} ({elapsed})"
                    };
                    bar.set_style(
                        ProgressStyle::with_template(template).expect("the template is valid"),
                    );
                    let (drawn, draw) = (bar.clone(), || {
                        if bar.is_hidden() {
                            bar.set_draw_target(ProgressDrawTarget::stderr());
                        }
                        bar.tick();
                    });
                    terminal::draw_if_free(draw, move || erase(&drawn));
                    pause = SHOWN_AFTER / 4;
                }
                bar.finish_and_clear();
            };
            (stop, std::thread::spawn(paint))
        });
        Self { bar, painter }
    }

    /// Shows a spinner while `work` runs.
    pub fn during<T>(doing: &'static str, work: impl FnOnce() -> T) -> T {
        let _shown = Self::new(doing);
        work()
    }

    /// Counts one more of `total` as done.
    pub fn step(&self, total: usize) {
        self.bar.set_length(total as u64);
        self.bar.inc(1);
    }
}

fn erase(bar: &ProgressBar) {
    bar.set_style(ProgressStyle::with_template("").expect("the template is valid"));
    bar.force_draw();
    bar.set_draw_target(ProgressDrawTarget::hidden());
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((stop, painter)) = self.painter.take() {
            drop(stop);
            let _ = painter.join();
        }
    }
}
