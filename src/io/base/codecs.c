/* gzip, bzip2 and wide Unicode, each through its library. */
#include "io/base/decoder.h"

#include <errno.h>
#include <iconv.h>

#if STRIA_HAVE_ZLIB
#include <zlib.h>
#endif
#if STRIA_HAVE_BZIP2
#include <bzlib.h>
#endif

#if !STRIA_HAVE_ZLIB || !STRIA_HAVE_BZIP2
static stream *refuse(stream *source, const char *format, const char *library)
{
    if (source)
        record_failure(source->work, STRIA_UNSUPPORTED,
                       "this build of Stria has no %s, and so cannot read %s: decompress the file "
                       "first",
                       library, format);
    stream_close(source);
    return NULL;
}
#endif

#if STRIA_HAVE_ZLIB
static bool begin_gzip(void *state, const char *setting)
{
    enum { EITHER_HEADER = 32 };

    (void)setting;
    return inflateInit2((z_stream *)state, MAX_WBITS + EITHER_HEADER) == Z_OK;
}

static decoder_step step_gzip(void *state, buffers *data)
{
    z_stream *z = state;

    z->next_in = (Bytef *)data->in;
    z->avail_in = (uInt)data->in_size;
    z->next_out = (Bytef *)data->out;
    z->avail_out = (uInt)data->out_size;

    const int result = inflate(z, Z_NO_FLUSH);
    *data = (buffers){(char *)z->next_in, (char *)z->next_out, z->avail_in, z->avail_out};
    if (result == Z_STREAM_END)
        return inflateReset(z) == Z_OK ? STEP_FINISHED : STEP_DAMAGED;
    return result == Z_OK || result == Z_BUF_ERROR ? STEP_UNFINISHED : STEP_DAMAGED;
}

static void end_gzip(void *state)
{
    inflateEnd(state);
}
#endif

stream *open_gzip_stream(stream *source)
{
#if STRIA_HAVE_ZLIB
    static const codec gzip = {"compressed", sizeof(z_stream), begin_gzip, step_gzip, end_gzip};

    return open_decoder(source, &gzip, NULL, DEFLATE_RATIO);
#else
    return refuse(source, "gzip", "zlib");
#endif
}

#if STRIA_HAVE_BZIP2
static bool begin_bzip2(void *state, const char *setting)
{
    (void)setting;
    return BZ2_bzDecompressInit(state, 0, 0) == BZ_OK;
}

static void end_bzip2(void *state)
{
    BZ2_bzDecompressEnd(state);
}

static decoder_step step_bzip2(void *state, buffers *data)
{
    bz_stream *z = state;

    z->next_in = data->in;
    z->avail_in = (unsigned)data->in_size;
    z->next_out = data->out;
    z->avail_out = (unsigned)data->out_size;

    const int result = BZ2_bzDecompress(z);
    *data = (buffers){z->next_in, z->next_out, z->avail_in, z->avail_out};
    if (result != BZ_STREAM_END)
        return result == BZ_OK ? STEP_UNFINISHED : STEP_DAMAGED;
    end_bzip2(state);
    return begin_bzip2(state, NULL) ? STEP_FINISHED : STEP_DAMAGED;
}
#endif

stream *open_bzip2_stream(stream *source)
{
#if STRIA_HAVE_BZIP2
    enum { BZIP2_RATIO = 46000000 }; /* the most that one block holds */
    static const codec bzip2 = {"compressed", sizeof(bz_stream), begin_bzip2, step_bzip2,
                                end_bzip2};

    return open_decoder(source, &bzip2, NULL, BZIP2_RATIO);
#else
    return refuse(source, "bzip2", "libbz2");
#endif
}

static bool begin_unicode(void *state, const char *charset)
{
    iconv_t *converter = state;

    *converter = iconv_open("UTF-8", charset);
    return (intptr_t)*converter != -1;
}

static decoder_step step_unicode(void *state, buffers *data)
{
    const size_t result =
        iconv(*(iconv_t *)state, &data->in, &data->in_size, &data->out, &data->out_size);

    return result == (size_t)-1 && errno == EILSEQ ? STEP_DAMAGED : STEP_FINISHED;
}

static void end_unicode(void *state)
{
    iconv_close(*(iconv_t *)state);
}

stream *open_unicode_stream(stream *source, const char *charset)
{
    static const codec unicode = {"Unicode", sizeof(iconv_t), begin_unicode, step_unicode,
                                  end_unicode};

    return open_decoder(source, &unicode, charset, 2);
}
