#pragma once

#include <map>
#include <mutex>
#include <set>

#include "emulator/signature.h"

namespace lanewise::emulator {

class Wave;

/// Global wave sync (GWS): barriers and semaphores among the waves of any groups. They outlast a dispatch,
/// since HIP sets one up in a kernel of its own before a cooperative launch. Thread-safe.
class WaveSync {
 public:
  /// For a barrier, `count` is the number of waves that the last to arrive will find waiting.
  void initialize(unsigned resource, u32 count);

  /// Whether the wave may go on. If not, it must call again. The last to arrive gives the count for the next
  /// round. These all throw `Error` for a resource that was not initialised.
  bool pass(unsigned resource, const Wave& wave, u32 others);

  /// A semaphore's P, which answers as `pass` does, and its V.
  bool acquire(unsigned resource, const Wave& wave);
  void release(unsigned resource, u32 count);
  /// Lets every wave that waits go on.
  void release_all(unsigned resource);

 private:
  struct Resource {
    u32 count = 0;
    std::set<const Wave*> waiting;
    std::set<const Wave*> released;
  };

  Resource& find(unsigned resource);

  std::mutex mutex_;
  std::map<unsigned, Resource> resources_;
};

}  // namespace lanewise::emulator
