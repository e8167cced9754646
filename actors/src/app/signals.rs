//! What the system's signals mean to us.

use std::io;

use actix::Recipient;

use crate::messages::ReloadSettings;
use crate::platform::stop::{Stop, StopSender};

#[cfg(unix)]
use tokio::signal::unix::{Signal, SignalKind, signal};
#[cfg(windows)]
use tokio::signal::windows::{CtrlC, CtrlClose, ctrl_c, ctrl_close};

#[cfg(unix)]
pub struct Signals {
    terminate: Signal,
    interrupt: Signal,
    hangup: Signal,
}

#[cfg(unix)]
impl Signals {
    /// From now on these signals are kept until [`Signals::forward`] takes them.
    pub fn listen() -> io::Result<Self> {
        Ok(Self {
            terminate: signal(SignalKind::terminate())?,
            interrupt: signal(SignalKind::interrupt())?,
            hangup: signal(SignalKind::hangup())?,
        })
    }

    pub async fn forward(mut self, stop: StopSender, reload: Recipient<ReloadSettings>) {
        loop {
            tokio::select! {
                _ = self.terminate.recv() => stop.request(Stop::Now("SIGTERM")),
                _ = self.interrupt.recv() => stop.request(Stop::Now("SIGINT")),
                _ = self.hangup.recv() => {
                    // If the mailbox is full, a reload is on its way already.
                    let _ = reload.try_send(ReloadSettings);
                }
            }
        }
    }
}

#[cfg(windows)]
pub struct Signals {
    interrupt: CtrlC,
    close: CtrlClose,
}

#[cfg(windows)]
impl Signals {
    /// From now on these signals are kept until [`Signals::forward`] takes them.
    pub fn listen() -> io::Result<Self> {
        Ok(Self {
            interrupt: ctrl_c()?,
            close: ctrl_close()?,
        })
    }

    /// Windows has no signal for a reload, so there only the master asks for one.
    pub async fn forward(mut self, stop: StopSender, _reload: Recipient<ReloadSettings>) {
        loop {
            tokio::select! {
                _ = self.interrupt.recv() => stop.request(Stop::Now("Ctrl-C")),
                _ = self.close.recv() => stop.request(Stop::Now("the window was closed")),
            }
        }
    }
}
