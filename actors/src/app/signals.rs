//! What the system's signals mean to us. Each is kept from the moment that we listen for it until
//! it is forwarded.

#[cfg(unix)]
pub use unix::{ReloadSignal, StopSignals};
#[cfg(windows)]
pub use windows::{ReloadSignal, StopSignals};

#[cfg(unix)]
mod unix {
    use std::io;

    use actix::Recipient;
    use tokio::signal::unix::{Signal, SignalKind, signal};

    use crate::messages::ReloadSettings;
    use crate::platform::stop::{Stop, StopSender};

    pub struct StopSignals {
        terminate: Signal,
        interrupt: Signal,
    }

    impl StopSignals {
        pub fn listen() -> io::Result<Self> {
            Ok(Self {
                terminate: signal(SignalKind::terminate())?,
                interrupt: signal(SignalKind::interrupt())?,
            })
        }

        pub async fn forward(mut self, stop: StopSender) {
            tokio::select! {
                _ = self.terminate.recv() => stop.request(Stop::Now("SIGTERM")),
                _ = self.interrupt.recv() => stop.request(Stop::Now("SIGINT")),
            }
        }
    }

    pub struct ReloadSignal(Signal);

    impl ReloadSignal {
        pub fn listen() -> io::Result<Self> {
            signal(SignalKind::hangup()).map(Self)
        }

        /// Signals that come during a reload add up to one more.
        pub async fn forward(mut self, keeper: Recipient<ReloadSettings>) {
            while self.0.recv().await.is_some() {
                // If the keeper has died, the process is stopping anyway.
                let _ = keeper.send(ReloadSettings).await;
            }
        }
    }
}

#[cfg(windows)]
mod windows {
    use std::io;

    use actix::Recipient;
    use tokio::signal::windows::{CtrlC, CtrlClose, ctrl_c, ctrl_close};

    use crate::messages::ReloadSettings;
    use crate::platform::stop::{Stop, StopSender};

    pub struct StopSignals {
        interrupt: CtrlC,
        close: CtrlClose,
    }

    impl StopSignals {
        pub fn listen() -> io::Result<Self> {
            Ok(Self {
                interrupt: ctrl_c()?,
                close: ctrl_close()?,
            })
        }

        pub async fn forward(mut self, stop: StopSender) {
            tokio::select! {
                _ = self.interrupt.recv() => stop.request(Stop::Now("Ctrl-C")),
                _ = self.close.recv() => stop.request(Stop::Now("the window was closed")),
            }
            // Once nobody listens, another Ctrl-C would end the process in the middle of its stop.
            std::future::pending().await
        }
    }

    /// Windows has no such signal, so there only the master asks for a reload.
    pub struct ReloadSignal;

    impl ReloadSignal {
        pub fn listen() -> io::Result<Self> {
            Ok(Self)
        }

        pub async fn forward(self, _keeper: Recipient<ReloadSettings>) {}
    }
}
