#include "app/preview_server.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <httplib.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <future>

#include "app/page_files.hpp"
#include "app/preview_state.hpp"
#include "framefuse/error.hpp"

namespace framefuse::app {
namespace {

using httplib::Request;
using httplib::Response;

constexpr std::chrono::milliseconds picture_patience{500};
constexpr std::size_t most_body_bytes = 4096;

std::string random_token() {
  std::array<unsigned char, 16> bytes{};
  if (::getentropy(bytes.data(), bytes.size()) != 0) {
    throw Error("cannot make the preview's token: " + std::generic_category().message(errno) + '.');
  }
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

/// Takes as long wherever the first difference is.
bool starts_with_secret(std::string_view text, std::string_view secret) {
  if (text.size() < secret.size()) return false;
  int differences = 0;
  for (std::size_t i = 0; i < secret.size(); ++i) differences |= text[i] ^ secret[i];
  return differences == 0;
}

void refuse(Response& response, int status, const std::string& cause) {
  response.status = status;
  response.set_content(cause, "text/plain; charset=utf-8");
}

/// Turns a failure of `work` into the answer.
template <class Work>
httplib::Server::Handler handler(Work work) {
  return [work](const Request& request, Response& response) {
    try {
      work(request, response);
    } catch (const std::exception& error) {
      refuse(response, 400, error.what());
    }
  };
}

double number_in(const std::string& text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) throw Error("a number is needed.");
  return number;
}

}  // namespace

class PreviewServer::State {
 public:
  explicit State(Remote& remote) : remote_(remote) {
    configure();
    serve_page();
    serve_job();
    port_ = server_.bind_to_any_port("127.0.0.1");
    if (port_ < 0)
      throw Error("the preview cannot listen on 127.0.0.1: " + std::generic_category().message(errno) + '.');
    listening_ = std::async(std::launch::async, [this] { server_.listen_after_bind(); });
    // Until it runs, a server ignores `stop`.
    while (!server_.is_running() &&
           listening_.wait_for(std::chrono::milliseconds(1)) == std::future_status::timeout) {
    }
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { server_.stop(); }

  [[nodiscard]] std::string address() const { return fmt::format("http://127.0.0.1:{}{}", port_, root_); }

 private:
  /// The token keeps out other users, Host a site whose name leads here, and Origin a site that sends a form.
  [[nodiscard]] bool admits(const Request& request) const {
    const std::string host = request.get_header_value("Host");
    const bool own_host =
        host == fmt::format("127.0.0.1:{}", port_) || host == fmt::format("localhost:{}", port_);
    const bool own_origin = request.has_header("Origin")
                                ? request.get_header_value("Origin") == "http://" + host
                                : request.method == "GET";
    return own_host && own_origin && starts_with_secret(request.path, root_);
  }

  void configure() {
    server_.new_task_queue = [] { return new httplib::ThreadPool(8); };
    server_.set_socket_options([](auto) {});  // By default, another process could share the port.
    server_.set_tcp_nodelay(true);
    server_.set_payload_max_length(most_body_bytes);
    // An idle connection holds a thread and delays the job's end, and a refused request leaves its body
    // unread.
    server_.set_keep_alive_max_count(1);
    server_.set_keep_alive_timeout(1);
    server_.set_read_timeout(1);
    server_.set_write_timeout(1);
    server_.set_default_headers({
        {"Content-Security-Policy",
         "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Referrer-Policy", "same-origin"},
        {"X-Content-Type-Options", "nosniff"},
        {"Cache-Control", "no-store"},
    });
    server_.set_pre_routing_handler([this](const Request& request, Response& response) {
      if (admits(request)) return httplib::Server::HandlerResponse::Unhandled;
      refuse(response, 403, "Open the whole address that framefuse printed.");
      return httplib::Server::HandlerResponse::Handled;
    });
  }

  void serve_page() {
    const std::map<std::string, std::string> types{
        {".html", "text/html"}, {".css", "text/css"}, {".js", "text/javascript"}, {".svg", "image/svg+xml"}};
    for (const PageFile& file : page_files()) {
      const std::filesystem::path name = file.path;
      const std::string type = types.at(name.extension()) + "; charset=utf-8";
      server_.Get(
          root_ + (name == "index.html" ? "" : file.path),
          [file, type](const Request&, Response& response) { response.set_content(file.text, type); });
    }
  }

  void serve_job() {
    const auto state = [this](const Request&, Response& response) {
      // With its charset named, httplib spends no time compressing it.
      response.set_content(preview_state(remote_), "application/json; charset=utf-8");
    };
    const auto pictures = [this](const Request&, Response& response) {
      const std::optional<Comparison> comparison = remote_.compare(picture_patience);
      response.status = comparison ? 200 : 204;
      if (!comparison) return;
      response.set_header("Before-Length", std::to_string(comparison->before.size()));
      response.set_content(comparison->before + comparison->after, "application/octet-stream");
    };
    const auto set = [this](const Request& request, Response&) {
      remote_.set(request.get_param_value("filter"), request.get_param_value("key"),
                  request.get_param_value("value"));
    };
    const auto seek = [this](const Request& request, Response&) {
      remote_.seek(number_in(request.get_param_value("fraction")));
    };
    server_.Get(root_ + "state", handler(state));
    server_.Get(root_ + "pictures", handler(pictures));
    server_.Post(root_ + "set", handler(set));
    server_.Post(root_ + "seek", handler(seek));
    server_.Post(root_ + "save", handler([this](const Request&, Response&) { remote_.save(); }));
  }

  Remote& remote_;
  const std::string root_ = '/' + random_token() + '/';
  int port_ = 0;
  httplib::Server server_;
  std::future<void> listening_;
};

PreviewServer::PreviewServer(Remote& remote) : state_(std::make_unique<State>(remote)) {}
PreviewServer::~PreviewServer() = default;
std::string PreviewServer::address() const { return state_->address(); }

}  // namespace framefuse::app
