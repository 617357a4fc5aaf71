// Passing a value to other blocks through global memory, with no fence and no flag.
//
// Each 32-bit word travels in one 64-bit store together with a tag. A reader that sees the tag has
// the word, so the value arrives in a single trip through the cache. Slots start as zeros, and a
// tag is never zero.
#pragma once

#include <cstdint>
#include <cstring>

namespace gpu
{

template <class T>
class mailbox_slot
{
  public:
    __device__ void post(const T &value, uint32_t tag)
    {
        uint32_t words[WORDS];

        memcpy(words, &value, sizeof value);
#pragma unroll
        for (int i = 0; i < WORDS; i++)
            slots[i] = static_cast<uint64_t>(tag) << 32 | words[i];
    }

    // False if the value with this tag has not wholly arrived.
    __device__ bool try_collect(T *value, uint32_t tag) const
    {
        uint32_t words[WORDS];
        bool arrived = true;

#pragma unroll
        for (int i = 0; i < WORDS; i++) {
            const uint64_t slot = slots[i];
            words[i] = static_cast<uint32_t>(slot);
            arrived &= slot >> 32 == tag;
        }
        memcpy(value, words, sizeof *value);
        return arrived;
    }

    __device__ T collect(uint32_t tag) const
    {
        T value;

        while (!try_collect(&value, tag)) {
        }
        return value;
    }

  private:
    static constexpr int WORDS = sizeof(T) / sizeof(uint32_t);
    volatile uint64_t slots[WORDS];
};

} // namespace gpu
