//! Headless Chromium, driven over a pipe with the DevTools protocol. `CHROMIUM` names the program.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

/// The protocol uses descriptors 3 and 4, which only a shell can arrange without unsafe code.
const START: &str = r#"exec timeout 600 "${CHROMIUM:-chromium}" "$@" 3<&0 4>&1 1>&2"#;
const FLAGS: &str = "--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run --disable-sync \
                     --disable-background-networking --disable-component-update --hide-scrollbars";

pub struct Browser {
    process: Child,
    replies: BufReader<ChildStdout>,
    profile: tempfile::TempDir,
    session: Value,
    calls: u64,
    events: Vec<Value>,
}

impl Browser {
    pub fn start() -> Self {
        let profile = tempfile::tempdir().unwrap();
        let mut process = Command::new("sh")
            .args(["-c", START, "sh", &format!("--user-data-dir={}", profile.path().display())])
            .args(FLAGS.split(' '))
            .args(rustix::process::geteuid().is_root().then_some("--no-sandbox"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(std::fs::File::create(profile.path().join("stderr")).unwrap())
            .spawn()
            .unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut browser = Self { process, replies, profile, session: Value::Null, calls: 0, events: Vec::new() };
        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}))["targetId"].take();
        let mut attached = browser.call("Target.attachToTarget", json!({"targetId": target, "flatten": true}));
        browser.session = attached["sessionId"].take();
        for domain in ["Page", "Runtime", "Network", "Log"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.resize(1280);
        browser
    }

    pub fn open(page: &Path) -> Self {
        let mut browser = Self::start();
        browser.visit(&format!("file://{}", page.display()));
        browser
    }

    fn receive(&mut self) -> Value {
        let mut message = Vec::new();
        self.replies.read_until(0, &mut message).unwrap();
        let errors = || std::fs::read_to_string(self.profile.path().join("stderr")).unwrap();
        assert_eq!(message.pop(), Some(0), "Chromium has ended; is it installed?\n{}", errors());
        serde_json::from_slice(&message).unwrap()
    }

    pub fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.calls += 1;
        let mut message = json!({"id": self.calls, "method": method, "params": parameters});
        if !self.session.is_null() {
            message["sessionId"] = self.session.clone();
        }
        // If it has ended, reading says why.
        let _ = self.process.stdin.as_mut().unwrap().write_all(format!("{message}\0").as_bytes());
        loop {
            let mut reply = self.receive();
            if reply["id"] == self.calls {
                assert!(reply["error"].is_null(), "{message}: {reply}");
                return reply["result"].take();
            }
            self.events.push(reply);
        }
    }

    /// Returns once the page has loaded.
    pub fn visit(&mut self, address: &str) {
        self.call("Page.setLifecycleEventsEnabled", json!({"enabled": true}));
        let loader = self.call("Page.navigate", json!({"url": address}))["loaderId"].take();
        let is_load = |event: &Value| event["params"]["name"] == "load" && event["params"]["loaderId"] == loader;
        while !self.events.iter().any(is_load) {
            let event = self.receive();
            self.events.push(event);
        }
    }

    pub fn resize(&mut self, width: u32) {
        let metrics = json!({"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", metrics);
    }

    pub fn evaluate(&mut self, expression: &str) -> Value {
        let request = json!({"expression": expression, "returnByValue": true, "awaitPromise": true});
        let mut reply = self.call("Runtime.evaluate", request);
        assert!(reply["exceptionDetails"].is_null(), "{expression}: {reply}");
        reply["result"]["value"].take()
    }

    /// The text of each visible element that matches.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let found = format!("[...document.querySelectorAll({})]", json!(selector));
        let texts = self.evaluate(&format!("{found}.filter(e => e.checkVisibility()).map(e => e.textContent)"));
        serde_json::from_value(texts).unwrap()
    }

    /// With the mouse, so it fails on an element that something else covers.
    pub fn click(&mut self, selector: &str) {
        let middle = self.evaluate(&format!(
            "{{ const element = document.querySelector({}); element.scrollIntoView({{block: 'center'}});
                const box = element.getBoundingClientRect(); [box.x + box.width / 2, box.y + box.height / 2] }}",
            json!(selector)
        ));
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({"type": kind, "x": middle[0], "y": middle[1], "button": "left", "clickCount": 1});
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    pub fn press(&mut self, key: &str) {
        self.call("Input.dispatchKeyEvent", json!({"type": "keyDown", "key": key}));
    }

    pub fn search(&mut self, text: &str) {
        self.evaluate("document.querySelector('#search').select()");
        self.call("Input.insertText", json!({"text": text}));
    }

    /// Script errors, refusals by the page's policy, and requests for anything but the page.
    pub fn complaints(&mut self) -> Vec<String> {
        self.evaluate("0");
        let is_complaint = |event: &&Value| match event["method"].as_str().unwrap_or_default() {
            "Network.requestWillBeSent" => event["params"]["type"] != "Document",
            method => ["Runtime.exceptionThrown", "Log.entryAdded"].contains(&method),
        };
        self.events.iter().filter(is_complaint).map(Value::to_string).collect()
    }
}

impl Drop for Browser {
    /// Chromium ends when its pipe closes.
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        let _ = std::io::copy(&mut self.replies, &mut std::io::sink());
        let _ = self.process.wait();
    }
}
