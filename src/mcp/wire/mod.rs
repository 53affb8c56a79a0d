//! JSON-RPC on standard input and output.
//!
//! This stands in for rmcp's transport so that a lone surrogate, a batch and an oversized line
//! get answers too, and so that slow calls are not given up when the input ends.

mod lines;
mod parse;

use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::Arc;

use parking_lot::Mutex;
use rmcp::RoleServer;
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, JsonRpcMessage, RequestId, ServerJsonRpcMessage,
};
use rmcp::transport::Transport;
use serde::Serialize;
use serde_json::Value;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

pub use self::parse::Flaw;
use self::parse::{Incoming, Rejection};

/// Gathers the answers to a batch, and sends them when the last request lets go of it.
#[derive(Default)]
struct Batch(Mutex<Vec<Value>>);

impl Drop for Batch {
    fn drop(&mut self) {
        if !self.0.get_mut().is_empty() {
            _ = write_line(self.0.get_mut());
        }
    }
}

/// The batch that a message came in, if any.
type Origin = Option<Arc<Batch>>;

pub struct Stdio {
    incoming: UnboundedReceiver<(Incoming, Origin)>,
    unanswered: HashMap<RequestId, Origin>,
    has_asked: bool,
}

impl Stdio {
    pub fn start() -> Self {
        // Unbounded, or a client that writes all before it reads would wait for ever.
        let (sender, incoming) = unbounded_channel();
        std::thread::spawn(move || {
            let mut input = io::BufReader::with_capacity(64 * 1024, io::stdin().lock());
            while let Ok(Some(line)) = lines::next(&mut input) {
                let (messages, is_batch) = parse::line(line);
                let origin: Origin = is_batch.then(Arc::default);
                for message in messages {
                    _ = sender.send((message, origin.clone()));
                }
            }
        });
        Self { incoming, unanswered: HashMap::new(), has_asked: false }
    }

    /// Takes note of a message, and says whether the server should see it.
    fn admit(
        &mut self,
        message: &ClientJsonRpcMessage,
        origin: &Origin,
    ) -> Result<bool, Rejection> {
        match message {
            JsonRpcMessage::Request(request) if self.unanswered.contains_key(&request.id) => {
                let id = request.id.clone().into_json_value();
                return Err(Rejection::invalid(id, "a request with this id is still running"));
            }
            JsonRpcMessage::Request(request) => {
                self.unanswered.insert(request.id.clone(), origin.clone());
            }
            JsonRpcMessage::Notification(notice) => {
                if let ClientNotification::CancelledNotification(cancelled) = &notice.notification
                    && let Some(id) = &cancelled.params.request_id
                {
                    self.unanswered.remove(id);
                }
            }
            // Before the handshake, a stray answer would end the service.
            _ => return Ok(self.has_asked),
        }
        Ok(true)
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.has_asked |= matches!(message, JsonRpcMessage::Request(_));
        let id = match &message {
            JsonRpcMessage::Response(response) => Some(&response.id),
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            _ => None,
        };
        let origin = id.and_then(|id| self.unanswered.remove(id)).flatten();
        std::future::ready(answer(&message, origin))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        while let Some((incoming, origin)) = self.incoming.recv().await {
            match incoming.and_then(|message| Ok((self.admit(&message, &origin)?, message))) {
                Ok((true, message)) => return Some(message),
                Ok((false, _)) => {}
                Err(rejection) => answer(&rejection.into_response(), origin).ok()?,
            }
        }
        if !self.unanswered.is_empty() {
            // To send an answer the caller must drop this future, and it then asks again.
            std::future::pending::<()>().await;
        }
        None
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn answer(message: &impl Serialize, origin: Origin) -> io::Result<()> {
    let Some(batch) = origin else { return write_line(message) };
    batch.0.lock().push(serde_json::to_value(message)?);
    Ok(())
}

fn write_line(message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    let mut output = io::stdout().lock();
    output.write_all(&line)?;
    output.flush()
}
