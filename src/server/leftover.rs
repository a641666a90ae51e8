//! Reads and discards what is left of a body after an early answer. Many clients read nothing until they have sent
//! everything, and would otherwise see only a reset.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::Request;
use axum::http::{HeaderValue, header};
use axum::middleware::Next;
use axum::response::Response;
use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::{Frame, SizeHint};
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};

use super::activity::Activity;

/// A body that ends this soon is read before the answer goes out, which keeps the connection usable.
const BEFORE_ANSWERING: Duration = Duration::from_millis(300);
const AFTER_ANSWERING: Duration = Duration::from_secs(5);

pub async fn discard_leftover(request: Request, next: Next) -> Response {
    let (parts, body) = request.into_parts();
    let activity = parts.extensions.get::<Arc<Activity>>().cloned().unwrap_or_default();
    let awaits_permission = parts.headers.contains_key(header::EXPECT);
    let (hand_back, mut handed_back) = oneshot::channel();
    let body = Body::new(Watched { body, hand_back: Some(hand_back), started: false, activity });
    let mut response = next.run(Request::from_parts(parts, body)).await;
    let Ok(Leftover { mut body, started }) = handed_back.try_recv() else { return response };

    // Reading a body that the client has not been asked for yet would ask for it.
    let invited = started || !awaits_permission;
    if invited && timeout(BEFORE_ANSWERING, discard(&mut body)).await.is_ok() {
        return response;
    }
    response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
    let delay = if invited { Duration::ZERO } else { BEFORE_ANSWERING };
    tokio::spawn(async move {
        sleep(delay).await;
        timeout(AFTER_ANSWERING, discard(&mut body)).await
    });
    response
}

async fn discard(body: &mut Body) {
    while let Some(Ok(_)) = body.frame().await {}
}

struct Leftover {
    body: Body,
    /// Whether any of it had been asked for.
    started: bool,
}

/// Hands its body back if it is dropped before the end.
struct Watched {
    body: Body,
    hand_back: Option<oneshot::Sender<Leftover>>,
    started: bool,
    activity: Arc<Activity>,
}

impl HttpBody for Watched {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        self.started = true;
        let frame = Pin::new(&mut self.body).poll_frame(context);
        self.activity.set_served(frame.is_ready());
        let frame = ready!(frame);
        if !matches!(frame, Some(Ok(_))) {
            self.hand_back = None;
        }
        Poll::Ready(frame)
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        self.activity.set_served(true);
        if let Some(hand_back) = self.hand_back.take()
            && !self.body.is_end_stream()
        {
            let body = std::mem::take(&mut self.body);
            let _ = hand_back.send(Leftover { body, started: self.started });
        }
    }
}
