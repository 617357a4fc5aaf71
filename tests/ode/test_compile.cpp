// Generated kernels compile, and the cache holds them. Neither needs a GPU.
#include "jit/compiler.h"

#include <example_models.h>

#include <csetjmp>
#include <csignal>
#include <cstdarg>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sys/wait.h>
#include <unistd.h>

#include "stria/stria.h"

extern "C" {
#include "dynamics/ode/kernel_source.h"
const char *chain_text(int n);

#include <cmocka.h>
}

namespace
{

namespace fs = std::filesystem;
namespace jit = gpu::jit;

std::string source_of(const char *text, stria_ode_method id, stria_type type,
                      int shared_limit = 200000)
{
    stria_context *context = stria_create();
    stria_model *model = nullptr;

    assert_int_equal(stria_model_parse(context, text, &model), STRIA_OK);

    const kernel_spec spec = {model, method_for(id), type, id <= STRIA_ODE_DOPRI5, false};
    char *made = kernel_source(&spec, choose_shape(&spec, shared_limit));
    std::string source = made;
    free(made);
    stria_model_destroy(model);
    stria_destroy(context);
    return source;
}

void expect_compiles(const std::string &source, int capability = 90,
                     const jit::observer &observe = {})
{
    try {
        assert_true(jit::compile(source, capability, observe).find(KERNEL_ENTRY) !=
                    std::string::npos);
    } catch (const jit::failure &error) {
        if (error.status == STRIA_UNSUPPORTED)
            skip();
        fail_msg("%s", error.what());
    }
}

void every_example_model_compiles(void ** /*state*/)
{
    for (const char *const *text = example_models; *text != nullptr; text++)
        expect_compiles(source_of(*text, STRIA_ODE_DEFAULT, STRIA_DOUBLE));
}

void every_family_compiles_in_float_for_the_oldest_gpu(void ** /*state*/)
{
    expect_compiles(source_of(robertson_dae_model, STRIA_ODE_MIDPOINT, STRIA_FLOAT), 75);
    expect_compiles(source_of(projectile_model, STRIA_ODE_DOPRI5, STRIA_FLOAT), 75);

    const std::string chain = std::string(chain_text(100)) + "table u; when y0 < u(t): y0 = 1";
    for (const std::string &text : {chain, chain + "; state z = 0; 0 = z"})
        expect_compiles(source_of(text.c_str(), STRIA_ODE_RODAS3D, STRIA_FLOAT, 30000), 75);
}

void every_function_compiles_and_no_name_reaches_the_source(void ** /*state*/)
{
    std::string text = "param zebra = 1; state quagga = 1; okapi = 1/0; quagga' = zebra*okapi";

    for (int op = 0; op < OP_COUNT; op++)
        if (const operation *each = operation_of(static_cast<opcode>(op)); each->name != nullptr)
            text +=
                std::string("+") + each->name + (each->operands == 1 ? "(quagga)" : "(quagga, t)");

    const std::string source = source_of(text.c_str(), STRIA_ODE_BACKWARD_EULER, STRIA_FLOAT);
    for (const char *name : {"zebra", "quagga", "okapi"})
        assert_true(source.find(name) == std::string::npos);
    expect_compiles(source);
}

volatile sig_atomic_t signals_heard = 0;

// NVRTC sets its handlers only in a process's first compilation, so this test comes before others.
void the_programs_signal_handlers_outlast_the_compilers(void ** /*state*/)
{
    const std::string source = source_of(pollution_model, STRIA_ODE_EULER, STRIA_DOUBLE);
    struct sigaction counting = {};
    struct sigaction before = {};
    struct sigaction after = {};
    int sent = 0;

    counting.sa_flags = SA_SIGINFO;
    counting.sa_sigaction = [](int, siginfo_t *, void *) { signals_heard = signals_heard + 1; };
    sigaction(SIGINT, &counting, &before);
    expect_compiles(source, 90, [&sent](double) {
        sent++;
        return raise(SIGINT) != 0;
    });
    sigaction(SIGINT, &before, &after);
    assert_true(sent > 0 && signals_heard == sent);
    assert_true(after.sa_sigaction == counting.sa_sigaction);
    assert_int_equal(after.sa_flags & (SA_SIGINFO | SA_RESTART), SA_SIGINFO);
}

void a_compilation_tells_of_its_progress_and_can_be_cancelled(void ** /*state*/)
{
    const std::string source = source_of(pollution_model, STRIA_ODE_DEFAULT, STRIA_DOUBLE);
    std::vector<double> fractions;
    stria_status status = STRIA_OK;

    try {
        jit::compile(source, 90, [&fractions](double fraction) {
            fractions.push_back(fraction);
            return fractions.size() == 2;
        });
    } catch (const jit::failure &error) {
        status = error.status;
    }
    if (status == STRIA_UNSUPPORTED)
        skip();
    assert_int_equal(status, STRIA_CANCELLED);
    assert_true(fractions.size() == 2 && 0 < fractions[0] && fractions[0] < fractions[1] &&
                fractions[1] < 1);
}

fs::path fresh_cache()
{
    std::string folder = fs::temp_directory_path() / "stria-cache-XXXXXX";

    assert_non_null(mkdtemp(folder.data()));
    setenv("STRIA_CACHE_DIR", folder.c_str(), 1);
    return folder;
}

void a_spoiled_entry_is_a_miss(void ** /*state*/)
{
    const fs::path folder = fresh_cache();

    assert_false(jit::cache_find("key").has_value());
    jit::cache_store("key", "value");
    assert_true(jit::cache_find("key") == "value");

    const fs::path entry = fs::directory_iterator(folder)->path();
    fs::permissions(entry, fs::perms::others_write, fs::perm_options::add);
    assert_false(jit::cache_find("key").has_value());
    for (const uintmax_t size : {22, 17, 0}) {
        jit::cache_store("key", "value");
        fs::resize_file(entry, size);
        assert_false(jit::cache_find("key").has_value());
    }
    setenv("STRIA_CACHE_DIR", (entry / "below-a-file").c_str(), 1);
    jit::cache_store("key", "value");
    assert_false(jit::cache_find("key").has_value());
    fs::remove_all(folder);
}

void concurrent_runs_see_only_whole_entries(void ** /*state*/)
{
    const fs::path folder = fresh_cache();
    const std::string value(100000, 'x');
    int status = 0;

    jit::cache_store("key", value);
    for (int i = 0; i < 4; i++) {
        if (fork() != 0)
            continue;
        for (int round = 0; round < 50; round++) {
            jit::cache_store("key", value);
            status |= static_cast<int>(jit::cache_find("key") != value);
        }
        _exit(status);
    }
    while (wait(&status) > 0)
        assert_int_equal(status, 0);
    assert_int_equal(std::distance(fs::directory_iterator(folder), {}), 1);
    fs::remove_all(folder);
}

} // namespace

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(a_spoiled_entry_is_a_miss),
        cmocka_unit_test(concurrent_runs_see_only_whole_entries),
        cmocka_unit_test(the_programs_signal_handlers_outlast_the_compilers),
        cmocka_unit_test(every_example_model_compiles),
        cmocka_unit_test(every_family_compiles_in_float_for_the_oldest_gpu),
        cmocka_unit_test(every_function_compiles_and_no_name_reaches_the_source),
        cmocka_unit_test(a_compilation_tells_of_its_progress_and_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
