//! The HttpFront actor, which starts and stops the two HTTP servers.

use std::io;

use actix::{
    Actor, ActorFutureExt, AsyncContext, Context, Handler, Message, ResponseFuture, WrapFuture,
};
use actix_web::dev::{Server, ServerHandle};
use futures_util::future::join_all;

use super::Port;
use super::console::{self, Console};
use super::public::{self, Public};
use crate::platform::faults;
use crate::platform::lifeline::Lifeline;
use crate::platform::stop::{Stop, StopSender};

pub struct HttpFront {
    /// They answer once the actor has started.
    unstarted: Vec<Server>,
    running: Vec<ServerHandle>,
    stop: StopSender,
    _lifeline: Lifeline,
}

/// Closes the ports, giving downloads in flight a second to finish.
#[derive(Message)]
#[rtype(result = "()")]
pub struct StopServing;

#[derive(Debug, thiserror::Error)]
#[error("the HTTP server ended by itself: {0:?}")]
struct ServerEnded(io::Result<()>);

impl HttpFront {
    pub fn new(stop: StopSender, lifeline: Lifeline) -> Self {
        Self {
            unstarted: Vec::new(),
            running: Vec::new(),
            stop,
            _lifeline: lifeline,
        }
    }

    pub fn serve_public(&mut self, port: Port, public: Public, cores: f64) -> io::Result<()> {
        self.unstarted.push(public::server(port, public, cores)?);
        Ok(())
    }

    pub fn serve_console(&mut self, port: Port, console: Console) -> io::Result<()> {
        self.unstarted.push(console::server(port, console)?);
        Ok(())
    }
}

impl Actor for HttpFront {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        faults::allow_killing(context, "http");
        for server in std::mem::take(&mut self.unstarted) {
            self.running.push(server.handle());
            context.spawn(server.into_actor(self).map(|result, front, _| {
                if !front.stop.receiver().is_stopping() {
                    front.stop.request(Stop::failed(ServerEnded(result)));
                }
            }));
        }
    }
}

impl Handler<StopServing> for HttpFront {
    type Result = ResponseFuture<()>;

    fn handle(&mut self, _: StopServing, _: &mut Context<Self>) -> Self::Result {
        let is_graceful = true;
        let stopping = self.running.iter().map(|server| server.stop(is_graceful));
        let all_stopped = join_all(stopping);
        Box::pin(async {
            all_stopped.await;
        })
    }
}
