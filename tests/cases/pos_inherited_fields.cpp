// expect: false-sharing Channel pushed popped
// A template's member beside its base class's, in an object from make_unique, used through `this`.
#include "case.h"

#include <atomic>
#include <memory>
#include <thread>

namespace net {
class Source {
  public:
    virtual ~Source() = default;
    __attribute__((noinline)) void push() {
        for (long i = 0; i < 45000000; i++)
            pushed++;
    }

  private:
    std::atomic<int> pushed{0};
};

template <typename Count> class Channel : public Source {
  public:
    __attribute__((noinline)) void pop() {
        for (long i = 0; i < 45000000; i++)
            popped++;
    }

  private:
    OWN_LINE std::atomic<Count> popped{0};
};
} // namespace net

int main() {
    auto channel = std::make_unique<net::Channel<int>>();
    std::thread pusher([&] { channel->push(); });
    channel->pop();
    pusher.join();
}
