/* execute.cpp: blocks run one at a time, and each warp as far as it can before the next starts. A
 * warp's lanes run together until a branch parts them; then those furthest behind go first. */
#include "execute.h"

#include "tests/cuda_host/emulator/order.h"
#include "warp.h"

namespace ptx {
namespace {

/* Lanes that are at the same instruction. */
struct Path {
    unsigned next;
    Mask lanes;
    bool waiting;
};

class Scheduler {
  public:
    Warp warp;

    void start(Mask lanes) {
        paths_ = {{0, lanes, false}};
        alive_ = lanes;
        for (auto &copies : warp.copies) copies.clear();
    }

    /* To just past the next block barrier. False if the warp has finished instead. */
    bool run(const std::vector<bool> &dropped) {
        while (!paths_.empty()) {
            const auto first = std::find_if(paths_.begin(), paths_.end(),
                                            [](const Path &p) { return !p.waiting; });
            if (first == paths_.end())
                throw Fault("the lanes of a warp wait in different places: " +
                            text_at(paths_[0].next));
            const Path path = *first;
            const auto following = paths_.erase(first);
            if (follow(path, following == paths_.end() ? ~0u : following->next, dropped))
                return true;
        }
        return false;
    }

  private:
    std::string text_at(unsigned index) const {
        return std::string(warp.block->program.instructions[index].text);
    }

    /* Keeps the paths in order of instruction, and joins those that meet. */
    void park(Path path) {
        if (!path.lanes) return;
        const auto place = std::find_if(paths_.begin(), paths_.end(),
                                        [&](const Path &p) { return p.next >= path.next; });
        if (place != paths_.end() && place->next == path.next)
            *place = {path.next, place->lanes | path.lanes, false};
        else
            paths_.insert(place, path);
    }

    void leave(Mask lanes) {
        alive_ &= ~lanes;
        for (Path &path : paths_) path.waiting = false;
    }

    bool has_all(Mask lanes, const Instruction &instruction) const {
        if (lanes == alive_) return true;
        if (instruction.flow == Flow::BARRIER) return false;
        Mask members = 0;
        warp.for_active_lanes(
            [&](int lane) { members |= warp.get<Mask>(instruction.selector, lane); });
        return (members & alive_ & ~lanes) == 0;
    }

    void jump(const Instruction &instruction) {
        if (instruction.flow == Flow::BRANCH)
            return park({instruction.targets[0], warp.active, false});
        warp.for_active_lanes([&](int lane) {
            park({instruction.targets.at(warp.get<uint32_t>(instruction.selector, lane)),
                  Mask{1} << lane, false});
        });
    }

    /* Until the path parts, ends, must wait or reaches `meeting`. True after a block barrier. */
    bool follow(Path path, unsigned meeting, const std::vector<bool> &dropped) {
        const Instruction *const instructions = warp.block->program.instructions.data();
        while (path.next < meeting) {
            const Instruction &instruction = instructions[path.next++];
            warp.active = path.lanes;
            if (instruction.guard >= 0)
                warp.active &=
                    warp.where(unsigned(instruction.guard)) ^ -Mask(instruction.guard_negated);
            if (!warp.active) continue;
            switch (instruction.flow) {
            case Flow::NEXT: act(instruction); break;
            case Flow::BRANCH:
                if (warp.active == path.lanes) {
                    path.next = instruction.targets[0];
                    break;
                }
                [[fallthrough]];
            case Flow::SWITCH:
            case Flow::EXIT:
                instruction.flow == Flow::EXIT ? leave(warp.active) : jump(instruction);
                park({path.next, path.lanes & ~warp.active, false});
                return false;
            case Flow::COLLECTIVE:
            case Flow::BARRIER:
                if (dropped[path.next - 1]) break;
                if (!has_all(path.lanes, instruction)) {
                    park({path.next - 1, path.lanes, true});
                    return false;
                }
                if (instruction.flow == Flow::BARRIER) return park(path), true;
                act(instruction);
            }
        }
        park(path);
        return false;
    }

    void act(const Instruction &instruction) {
        try {
            instruction.action(warp);
        } catch (const Fault &fault) {
            throw Fault(std::string(fault.what()) + ": " + std::string(instruction.text));
        }
    }

    std::vector<Path> paths_;
    Mask alive_;
};

void fill(Plane &plane, uint32_t value) { std::fill_n(plane.lane, LANES, value); }

template <typename Vector> void fill_axes(Plane *planes, Vector vector) {
    fill(planes[0], vector.x);
    fill(planes[1], vector.y);
    fill(planes[2], vector.z);
}

void set_constants(const Program &program, const cudaLaunchConfig_t &config, Warp &warp) {
    for (const auto &[plane, value] : program.constants) fill(warp.planes[plane], value);
    fill_axes(warp.planes + NTID, config.blockDim);
    fill_axes(warp.planes + NCTAID, config.gridDim);
    for (unsigned lane = 0; lane < LANES; lane++) {
        const uint3 index = emulator::coordinates(warp.first_thread + lane, config.blockDim);
        warp.planes[TID].lane[lane] = index.x;
        warp.planes[TID + 1].lane[lane] = index.y;
        warp.planes[TID + 2].lane[lane] = index.z;
        warp.planes[LANEID].lane[lane] = lane;
    }
}

std::vector<bool> find_dropped(const Program &program, const Launch &launch) {
    std::vector<bool> dropped(program.instructions.size());
    int number = 0;
    for (size_t i = 0; i < dropped.size(); i++)
        if (program.instructions[i].flow == Flow::BARRIER)
            dropped[i] = launch.drops_barrier(++number);
    return dropped;
}

} // namespace

void execute(const Program &program, const Launch &launch) {
    const dim3 grid = launch.config.gridDim, shape = launch.config.blockDim;
    const unsigned threads = shape.x * shape.y * shape.z,
                   warp_count = (threads + LANES - 1) / LANES;
    Block block = {program, launch.parameters, {}, {}, launch.traffic};
    static std::vector<Plane> planes;
    static Scheduler warps[LANES];
    planes.resize(std::max<size_t>(planes.size(), size_t{warp_count} * program.planes));
    for (unsigned i = 0; i < warp_count; i++) {
        Warp &warp = warps[i].warp;
        warp.block = &block;
        warp.planes = &planes[size_t{i} * program.planes];
        warp.first_thread = i * LANES;
        set_constants(program, launch.config, warp);
    }

    const std::vector<bool> dropped = find_dropped(program, launch);
    emulator::Order order;
    std::vector<unsigned> block_turns(size_t{grid.x} * grid.y * grid.z), warp_turns(warp_count);
    order.arrange(block_turns.data(), block_turns.size());
    for (const unsigned index : block_turns) {
        block.shared.assign(program.static_shared_bytes + launch.config.dynamicSmemBytes,
                            emulator::NAN_BYTE);
        block.local.assign(size_t{warp_count} * LANES * block.local_stride(), emulator::NAN_BYTE);
        for (unsigned i = 0; i < warp_count; i++) {
            fill_axes(warps[i].warp.planes + CTAID, emulator::coordinates(index, grid));
            warps[i].start(ALL_LANES >> (LANES - std::min<unsigned>(LANES, threads - i * LANES)));
        }
        for (bool at_barrier = true; at_barrier;) {
            order.arrange(warp_turns.data(), warp_count);
            at_barrier = false;
            for (const unsigned turn : warp_turns) at_barrier |= warps[turn].run(dropped);
        }
    }
}

} // namespace ptx
