"""As much of an RTSP server as one client needs. FFmpeg can only be the server that a stream is pushed to."""

import contextlib
import socket
import struct
import threading

DESCRIPTION = "v=0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:video\r\n"
ANSWERS = {
    "DESCRIBE": f"Content-Length: {len(DESCRIPTION)}\r\n\r\n{DESCRIPTION}",
    "SETUP": "Session: 1\r\nTransport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n\r\n",
}


class RtspCamera:
    """Serves at `url` the H.264 that is sent to `feed`."""

    def __enter__(self):
        self._server = socket.create_server(("127.0.0.1", 0))
        self._packets = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._packets.bind(("127.0.0.1", 0))
        self.url = f"rtsp://127.0.0.1:{self._server.getsockname()[1]}/camera"
        port = self._packets.getsockname()[1]
        self.feed = f"rtp://127.0.0.1:{port}?rtcpport={port}"
        threading.Thread(target=self._serve, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.close()
        self._packets.close()

    def _serve(self) -> None:
        with contextlib.suppress(OSError), self._server.accept()[0] as client, client.makefile() as lines:
            method = ""
            while method != "PLAY":
                method = lines.readline().split()[0]
                headers = dict(line.strip().split(": ", 1) for line in iter(lines.readline, "\n"))
                answer = ANSWERS.get(method, "\r\n")
                client.sendall(f"RTSP/1.0 200 OK\r\nCSeq: {headers['CSeq']}\r\n{answer}".encode())
            while packet := self._packets.recv(65536):
                is_control = 200 <= packet[1] <= 204
                client.sendall(struct.pack(">cBH", b"$", is_control, len(packet)) + packet)
